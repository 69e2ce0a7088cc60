#include "cuda/launch.cuh"

constexpr int PER_THREAD = 2;

template <typename T> static __global__ void update_direction_kernel(const update_direction_call call)
{
    using R = real_of<T>;
    const cg_state &state = call.state[blockIdx.y];
    const R alpha = (R)state.alpha, beta = (R)state.beta;
    if (state.phase != call.phase)
        return;
    const int64_t first = (int64_t)blockIdx.x * THREADS * PER_THREAD + threadIdx.x,
                  start = blockIdx.y * call.shape.rows;
    T *const x = (T *)call.x + start, *const p = (T *)call.p + start;
    T old_x[PER_THREAD], old_p[PER_THREAD], z[PER_THREAD];
    R weight[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int64_t row = first + i * THREADS;
        if (row < call.shape.rows) {
            old_x[i] = call.x ? x[row] : T();
            old_p[i] = p[row];
            z[i] = ((const T *)call.z)[start + row];
            weight[i] = call.weights ? ((const R *)call.weights)[row] : R(1);
        }
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int64_t row = first + i * THREADS;
        if (row < call.shape.rows) {
            if (call.x)
                x[row] = multiply_add(alpha, old_p[i], old_x[i]);
            p[row] = multiply_add(beta, old_p[i], weight[i] * z[i]);
        }
    }
}

void cuda_update_direction(const update_direction_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, THREADS * PER_THREAD, call->shape.columns);
    with_type(call->shape.type,
              [&](auto t) { launch(update_direction_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
