#include <starpu.h>

#include "l1.h"

static __global__ void l1_kernel(size_t rows, const double *w, const double *r, double *z)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows)
        z[i] = w[i] * r[i];
}

void l1_on_gpu(void *buffers[], void *)
{
    const size_t rows = STARPU_VECTOR_GET_NX(buffers[2]);
    l1_kernel<<<(unsigned)((rows + 255) / 256), 256, 0, starpu_cuda_get_local_stream()>>>(
        rows, (const double *)STARPU_VECTOR_GET_PTR(buffers[0]), (const double *)STARPU_VECTOR_GET_PTR(buffers[1]),
        (double *)STARPU_VECTOR_GET_PTR(buffers[2]));
}
