#include "cuda/launch.cuh"

template <typename T> constexpr int grids_at_once = sizeof(T) > 8 ? 4 : 8;

/* A thread owns a grid point on a few grids, and visits the volumes that cover it; so no two threads write one place.
 */
template <typename T, int GRIDS>
static __global__ void __launch_bounds__(THREADS) add_kernel(const add_localised_call call, unsigned sets)
{
    using R = real_of<T>;
    const volume_view &volumes = call.volumes;
    const int64_t covered = (int64_t)(blockIdx.x / sets) * THREADS + threadIdx.x,
                  first_grid = (int64_t)(blockIdx.x % sets) * GRIDS;
    if (covered >= volumes.covered_count)
        return;
    const int grids = (int)min64(GRIDS, call.grids - first_grid);
    T *const a = (T *)call.a + first_grid * volumes.points + volumes.covered[covered];
    T totals[GRIDS];
#pragma unroll
    for (int x = 0; x < GRIDS; x++)
        totals[x] = x < grids ? a[x * volumes.points] : T();
    for (int64_t i = volumes.cover_starts[covered], end = volumes.cover_starts[covered + 1]; i < end; i++) {
        const cover here = volumes.covers[i];
        const piece own = volumes.pieces[here.piece];
        const R *const values = (const R *)volumes.values + own.values + here.point;
        const T *const c = (const T *)call.c + first_grid * volumes.coefficients + own.coefficient;
        T sums[GRIDS] = {};
#pragma unroll 4
        for (int m = 0; m < own.functions; m++) {
            const R value = values[(int64_t)m * own.points];
#pragma unroll
            for (int x = 0; x < GRIDS; x++)
                sums[x] = multiply_add(value, x < grids ? c[x * volumes.coefficients + m] : T(), sums[x]);
        }
        const T phase = conjugate(((const T *)volumes.phases)[own.volume]);
#pragma unroll
        for (int x = 0; x < GRIDS; x++)
            totals[x] = multiply_add(phase, sums[x], totals[x]);
    }
#pragma unroll
    for (int x = 0; x < GRIDS; x++)
        if (x < grids)
            a[x * volumes.points] = totals[x];
}

void cuda_add_localised(const add_localised_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        const unsigned sets = (unsigned)divide_up(call->grids, grids_at_once<T>);
        launch(call->grids == 1 ? add_kernel<T, 1> : add_kernel<T, grids_at_once<T>>,
               dim3((unsigned)divide_up(call->volumes.covered_count, THREADS) * sets), THREADS, stream, *call, sets);
    });
}
