#include "bench/vendor_steps.h"

#include <cub/device/device_reduce.cuh>

constexpr int THREADS = 256, PER_THREAD = 2;

static __global__ void divide_kernel(const double *a, const double *b, double *quotient)
{
    const double value = *a / *b;
    quotient[0] = value;
    quotient[1] = -value;
}

static __global__ void scale_kernel(int32_t n, const double *__restrict__ w, const double *__restrict__ r,
                                    double *__restrict__ z)
{
    const int64_t i = ((int64_t)blockIdx.x * THREADS + threadIdx.x) * PER_THREAD;
    if (i + 1 < n) {
        const double2 a = *(const double2 *)(w + i), b = *(const double2 *)(r + i);
        *(double2 *)(z + i) = {a.x * b.x, a.y * b.y};
    } else if (i < n) {
        z[i] = w[i] * r[i];
    }
}

void vendor_divide(const double *a, const double *b, double *quotient, gpu_stream stream)
{
    divide_kernel<<<1, 1, 0, stream>>>(a, b, quotient);
}

void vendor_scale(int32_t n, const double *w, const double *r, double *z, gpu_stream stream)
{
    scale_kernel<<<(unsigned)divide_up(n, THREADS * PER_THREAD), THREADS, 0, stream>>>(n, w, r, z);
}

int vendor_sum(void *buffer, size_t *bytes, const double *x, double *sum, int32_t n)
{
    return cub::DeviceReduce::Sum(buffer, *bytes, x, sum, n);
}
