#include "cuda/sums.cuh"

template <typename T> struct residual_row {
    T r, q;
    real_of<T> weight;
};

template <typename T, bool WEIGHTED>
static __global__ void __launch_bounds__(THREADS) update_residual_kernel(const update_residual_call call, tiling tiling)
{
    using R = real_of<T>;
    const tile_place place = locate_tile(call.shape);
    const R alpha = (R)call.sums.state[place.column].alpha;
    if (cg_skips(call.sums.state, place.column))
        return;
    const T *const q = (const T *)call.q + place.column * call.shape.rows;
    T *const r = (T *)call.r + place.column * call.shape.rows;
    sum_rows<(WEIGHTED ? SUM_SLOTS : 1)>(
        call.sums, call.shape, tiling, place,
        [&](int64_t i) {
            return residual_row<T>{r[i], q[i], WEIGHTED ? ((const R *)call.weights)[i] : R()};
        },
        [&](int64_t i, const residual_row<T> &row, double *sums) {
            const T updated = multiply_add(-alpha, row.q, row.r), z = row.weight * updated;
            r[i] = updated;
            sums[SUM_PLAIN] += real_product(updated, updated);
            if (WEIGHTED) {
                sums[SUM_WEIGHTED] += real_product(updated, z);
                sums[SUM_SCALED] += real_product(z, z);
            }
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
