#include "cuda/sums.cuh"
#include "cuda/updates.cuh"

constexpr int PER_THREAD = 2, TILE = THREADS * PER_THREAD;

/* From the last rows to the first: the pass before left the end of r in the cache, and the next begins with the start
 * of p. */
template <typename T, typename F> static __global__ void update_direction_kernel(const update_direction_call call)
{
    const tile_place place = locate_tile(call.shape);
    const F step = scalar_as<F>(coefficient_value(&call.scalars[place.column], call.step)),
            beta = scalar_as<F>(coefficient_value(&call.scalars[place.column], call.beta));
    if (!takes_direction_update(&call, place.column))
        return;
    const int64_t first = (divide_up(call.shape.rows, TILE) - 1 - place.tile) * TILE + threadIdx.x,
                  start = place.column * call.shape.rows;
    direction_row<T> old[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < call.shape.rows)
            old[i] = load_direction<T>(call, start, first + i * THREADS);
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++)
        if (first + i * THREADS < call.shape.rows)
            store_direction(call, start + first + i * THREADS, old[i], step, beta);
}

void cuda_update_direction(const update_direction_call *call, gpu_stream stream)
{
    const dim3 grid((unsigned)(divide_up(call->shape.rows, TILE) * call->shape.columns));
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch(is_complex_factor(call->beta, call->shape.type) ? update_direction_kernel<T, T>
                                                               : update_direction_kernel<T, real_of<T>>,
               grid, THREADS, stream, *call);
    });
}
