#include "cuda/sums.cuh"

template <typename T> struct factors {
    T x, y;
    real_of<T> weight;
};

template <typename T, bool WEIGHTED>
static __global__ void __launch_bounds__(THREADS) dot_kernel(const dot_call call, tiling tiling)
{
    using R = real_of<T>;
    const tile_place place = locate_tile(call.shape);
    if (has_stopped(call.sums.scalars, place.column))
        return;
    const T *const x = (const T *)call.x + place.column * call.shape.rows;
    const T *const y = (const T *)call.y + place.column * call.shape.rows;
    constexpr int parts = traits<T>::parts;
    sum_rows<parts>(
        call.sums, call.shape, tiling, place,
        [&](int64_t i) {
            return factors<T>{x[i], y[i], WEIGHTED ? ((const R *)call.weights)[i] : R()};
        },
        [&](int64_t, const factors<T> &row, double *sums) {
            const T a = call.bilinear ? conjugate(row.x) : row.x, b = WEIGHTED ? row.weight * row.y : row.y;
            sums[0] += real_product(a, b);
            if (parts == 2)
                sums[parts - 1] += imaginary_product(a, b);
        });
}

void cuda_dot(const dot_call *call, gpu_stream stream)
{
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch_sum_rows(call->weights ? dot_kernel<T, true> : dot_kernel<T, false>, call, stream);
    });
}
