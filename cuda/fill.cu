#include "cuda/launch.cuh"

constexpr int PER_THREAD = 4;

template <typename T> static __global__ void fill_kernel(const fill_call call)
{
    const T value = scalar_as<T>(call.value);
    const int64_t first = (int64_t)blockIdx.x * THREADS * PER_THREAD + threadIdx.x;
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < call.shape.rows * call.shape.columns)
            ((T *)call.x)[first + i * THREADS] = value;
}

void cuda_fill(const fill_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows * call->shape.columns, THREADS * PER_THREAD, 1);
    with_type(call->shape.type, [&](auto t) { launch(fill_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
