#include "cuda/sums.cuh"

template <typename T> struct factors {
    T x, y;
};

template <typename T> static __global__ void __launch_bounds__(THREADS) dot_kernel(const dot_call call, tiling tiling)
{
    const tile_place place = locate_tile(call.shape);
    if (cg_skips(call.sums.state, place.column))
        return;
    const T *const x = (const T *)call.x + place.column * call.shape.rows;
    const T *const y = (const T *)call.y + place.column * call.shape.rows;
    constexpr int parts = traits<T>::parts;
    sum_rows<parts>(
        call.sums, call.shape, tiling, place,
        [&](int64_t i) {
            return factors<T>{x[i], y[i]};
        },
        [&](int64_t, const factors<T> &row, double *sums) {
            sums[0] += real_product(row.x, row.y);
            if (parts == 2)
                sums[parts - 1] += imaginary_product(row.x, row.y);
        });
}

void cuda_dot(const dot_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) { launch_sum_rows(dot_kernel<decltype(t)>, call, stream); });
}
