#include "cuda/sums.cuh"
#include "cuda/updates.cuh"

template <typename T, bool WEIGHTED>
static __global__ void __launch_bounds__(THREADS) update_residual_kernel(const update_residual_call call, tiling tiling)
{
    using R = real_of<T>;
    const tile_place place = locate_tile(call.shape);
    const R alpha = (R)call.sums.state[place.column].alpha;
    if (cg_skips(call.sums.state, place.column))
        return;
    const int64_t start = place.column * call.shape.rows;
    sum_rows<(WEIGHTED ? SUM_SLOTS : 1)>(
        call.sums, call.shape, tiling, place, [&](int64_t i) { return load_residual<T>(call, start, i, WEIGHTED); },
        [&](int64_t i, const residual_row<T> &old, double *sums) {
            store_residual(call, start + i, old, alpha, WEIGHTED, sums);
        });
}

void cuda_update_residual(const update_residual_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch_sum_rows(call->weights ? update_residual_kernel<T, true> : update_residual_kernel<T, false>, call,
                        stream);
    });
}
