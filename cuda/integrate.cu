#include "cuda/sums.cuh"

/* A warp keeps the sums of so many functions on so many grids in registers, which spares most loads. */
constexpr int FUNCTIONS = 8;
template <typename T> constexpr int grids_at_once = sizeof(T) > 8 ? 2 : 4;

/* The warps of a piece are neighbours, so they find its values and its points in the cache. */
template <typename T, int GRIDS>
static __global__ void __launch_bounds__(THREADS / 2) piece_kernel(const integrate_call call)
{
    using R = real_of<T>;
    const volume_view &volumes = call.volumes;
    const int64_t warp = thread_index() / LANES, groups = divide_up(volumes.most_functions, FUNCTIONS),
                  sets = divide_up(call.grids, GRIDS);
    if (warp >= volumes.piece_count * sets * groups)
        return;
    const piece own = volumes.pieces[warp / (groups * sets)];
    const int64_t first_function = warp % groups * FUNCTIONS, first_grid = warp / groups % sets * GRIDS;
    const int functions = (int)min64(FUNCTIONS, own.functions - first_function),
              grids = (int)min64(GRIDS, call.grids - first_grid);
    if (functions <= 0)
        return;
    const R *const values = (const R *)volumes.values + own.values + first_function * own.points;
    const T *const a = (const T *)call.a + first_grid * volumes.points;
    T sums[FUNCTIONS][GRIDS] = {};
#pragma unroll 2
    for (int g = threadIdx.x % LANES; g < own.points; g += LANES) {
        const int32_t point = volumes.indices[own.indices + g];
        R weights[FUNCTIONS];
#pragma unroll
        for (int m = 0; m < FUNCTIONS; m++)
            weights[m] = m < functions ? values[m * own.points + g] : R();
#pragma unroll
        for (int x = 0; x < GRIDS; x++) {
            const T value = x < grids ? a[x * volumes.points + point] : T();
#pragma unroll
            for (int m = 0; m < FUNCTIONS; m++)
                sums[m][x] = multiply_add(weights[m], value, sums[m][x]);
        }
    }
#pragma unroll
    for (int m = 0; m < FUNCTIONS; m++)
#pragma unroll
        for (int x = 0; x < GRIDS; x++) {
            if (m >= functions || x >= grids)
                continue;
            const T sum = fold_lanes(sums[m][x]);
            if (threadIdx.x % LANES == 0)
                ((T *)call.scratch)[(first_grid + x) * volumes.partials + own.partials + first_function + m] = sum;
        }
}

template <typename T> static __global__ void coefficient_kernel(const integrate_call call)
{
    const volume_view &volumes = call.volumes;
    const int64_t at = thread_index(), m = at % volumes.coefficients;
    if (at >= call.shape.rows)
        return;
    const T *const partials = (const T *)call.scratch + at / volumes.coefficients * volumes.partials;
    T sum = T();
#pragma unroll 8
    for (int64_t s = volumes.share_starts[m]; s < volumes.share_starts[m + 1]; s++)
        sum = multiply_add(((const T *)volumes.phases)[volumes.shares[s].volume], partials[volumes.shares[s].partial],
                           sum);
    ((T *)call.c)[at] = (real_of<T>)call.dv * sum;
}

void cuda_integrate(const integrate_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        const int grids = call->grids == 1 ? 1 : grids_at_once<T>;
        const int64_t warps = call->volumes.piece_count * divide_up(call->volumes.most_functions, FUNCTIONS) *
                              divide_up(call->grids, grids);
        if (warps > 0)
            launch(grids == 1 ? piece_kernel<T, 1> : piece_kernel<T, grids_at_once<T>>,
                   grid_over(warps * LANES, THREADS / 2, 1), THREADS / 2, stream, *call);
        launch(coefficient_kernel<T>, grid_over(call->shape.rows, THREADS, 1), THREADS, stream, *call);
    });
}
