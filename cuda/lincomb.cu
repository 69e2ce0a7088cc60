#include "cuda/launch.cuh"

constexpr int PER_THREAD = 2, TILE = THREADS * PER_THREAD;

/* All of a thread's loads come before its stores, since y may be one of the terms. */
template <typename T, int TERMS> static __global__ void lincomb_kernel(const lincomb_call call)
{
    const int64_t first = (int64_t)blockIdx.x * TILE + threadIdx.x, start = blockIdx.y * call.shape.rows;
    T factors[TERMS], loaded[PER_THREAD][TERMS];
#pragma unroll
    for (int term = 0; term < TERMS; term++)
        factors[term] = scalar_as<T>(coefficient_value(&call.scalars[blockIdx.y], call.factors[term]));
    if (has_stopped(call.scalars, blockIdx.y))
        return;
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
#pragma unroll
        for (int term = 0; term < TERMS; term++)
            if (first + i * THREADS < call.shape.rows)
                loaded[i][term] = ((const T *)call.x[term])[start + first + i * THREADS];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        if (first + i * THREADS >= call.shape.rows)
            break;
        T sum = T();
#pragma unroll
        for (int term = 0; term < TERMS; term++)
            sum = multiply_add(factors[term], loaded[i][term], sum);
        ((T *)call.y)[start + first + i * THREADS] = sum;
    }
}

void cuda_lincomb(const lincomb_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, TILE, call->shape.columns);
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch(call->terms == MAX_TERMS ? lincomb_kernel<T, MAX_TERMS> : lincomb_kernel<T, 2>, grid, THREADS, stream,
               *call);
    });
}
