#include "cuda/launch.cuh"

constexpr int PER_THREAD = 4;

/* A thread takes reals, not elements. */
template <typename From, typename T> static __global__ void convert_kernel(const convert_call call)
{
    using R = real_of<T>;
    constexpr int PARTS = traits<T>::parts;
    const int64_t reals = call.shape.rows * PARTS, first = (int64_t)blockIdx.x * THREADS * PER_THREAD + threadIdx.x;
    const From *const x = (const From *)call.x + blockIdx.y * reals + call.by.first * PARTS;
    From loaded[PER_THREAD];
    R weights[PER_THREAD];
    if (has_stopped(call.scalars, blockIdx.y))
        return;
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < reals) {
            loaded[i] = x[first + i * THREADS];
            weights[i] = call.weights ? ((const R *)call.weights)[(first + i * THREADS) / PARTS] : 1;
        }
    const double unit = conversion_unit(&call, blockIdx.y);
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < reals)
            ((R *)call.y)[blockIdx.y * reals + first + i * THREADS] =
                (R)call.by.factor * weights[i] * (R)(unit * loaded[i]);
}

void cuda_convert(const convert_call *call, gpu_stream stream)
{
    const dim3 grid =
        grid_over(call->shape.rows * type_parts(call->shape.type), THREADS * PER_THREAD, call->shape.columns);
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch(type_is_single(call->by.from) ? convert_kernel<float, T> : convert_kernel<double, T>, grid, THREADS,
               stream, *call);
    });
}
