#include <type_traits>

#include "cuda/sums.cuh"
#include "cuda/updates.cuh"

/* In the GENERAL form, r is scaled and alpha is complex if the type is. */
template <typename T, bool WEIGHTED, bool GENERAL>
static __global__ void __launch_bounds__(THREADS) update_residual_kernel(const update_residual_call call, tiling tiling)
{
    using R = real_of<T>;
    using F = std::conditional_t<GENERAL, T, R>;
    const tile_place place = locate_tile(call.shape);
    const struct scalars *const scalars = &call.sums.scalars[place.column];
    const F factor = (R)-1 * scalar_as<F>(coefficient_value(scalars, call.alpha));
    const R keep = GENERAL ? (R)coefficient_value(scalars, call.keep).re : 1;
    if (has_stopped(call.sums.scalars, place.column))
        return;
    const int64_t start = place.column * call.shape.rows;
    sum_rows<(WEIGHTED ? KERNEL_SUMS : 1)>(
        call.sums, call.shape, tiling, place, [&](int64_t i) { return load_residual<T>(call, start, i, WEIGHTED); },
        [&](int64_t i, residual_row<T> old, double *sums) {
            if (GENERAL)
                old.r = keep * old.r;
            store_residual(call, start + i, old, factor, WEIGHTED, sums);
        });
}

template <typename T, bool WEIGHTED> static void launch_update(const update_residual_call *call, gpu_stream stream)
{
    launch_sum_rows(is_general_update(call) ? update_residual_kernel<T, WEIGHTED, true>
                                            : update_residual_kernel<T, WEIGHTED, false>,
                    call, stream);
}

void cuda_update_residual(const update_residual_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        (call->weights ? launch_update<T, true> : launch_update<T, false>)(call, stream);
    });
}
