#include "cuda/launch.cuh"

constexpr int PER_THREAD = 4;

template <typename T> static __global__ void axpby_kernel(const axpby_call call)
{
    const int64_t first = (int64_t)blockIdx.x * THREADS * PER_THREAD + threadIdx.x;
    T results[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int64_t at = first + i * THREADS;
        if (at < call.shape.rows)
            results[i] = combine(call.factors, call.x ? ((const T *)call.x)[at] : T(), call.y, at);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < call.shape.rows)
            ((T *)call.y)[first + i * THREADS] = results[i];
}

void cuda_axpby(const axpby_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, THREADS * PER_THREAD, 1);
    with_type(call->shape.type, [&](auto t) { launch(axpby_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
