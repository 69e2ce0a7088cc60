/* The updates of the direction and of the residual on one row, with the loads apart so that many can be in flight. */
#ifndef STARCG_CUDA_UPDATES_CUH
#define STARCG_CUDA_UPDATES_CUH

#include "cuda/scalar.cuh"

/* Below, a row is element `start + row` of the vectors. A factor's type F is T or its real type. */

template <typename T> struct direction_row {
    T x, p, z;
    real_of<T> weight;
};

template <typename T>
DEVICE_FUNCTION direction_row<T> load_direction(const update_direction_call &call, int64_t start, int64_t row)
{
    using R = real_of<T>;
    return {call.x ? ((const T *)call.x)[start + row] : T(), ((const T *)call.p)[start + row],
            ((const T *)call.z)[start + row], call.weights ? ((const R *)call.weights)[row] : R(1)};
}

template <typename T, typename F>
DEVICE_FUNCTION void store_direction(const update_direction_call &call, int64_t at, const direction_row<T> &old, F step,
                                     F beta)
{
    if (call.x)
        ((T *)call.x)[at] = multiply_add(step, old.p, old.x);
    ((T *)call.p)[at] = multiply_add(beta, old.p, old.weight * old.z);
}

template <typename T> struct residual_row {
    T r, q;
    real_of<T> weight;
};

template <typename T>
DEVICE_FUNCTION residual_row<T> load_residual(const update_residual_call &call, int64_t start, int64_t row,
                                              bool weighted)
{
    using R = real_of<T>;
    return {((const T *)call.r)[start + row], ((const T *)call.q)[start + row],
            weighted ? ((const R *)call.weights)[row] : R()};
}

/* r += factor q. Adds the row's terms to the sums. */
template <typename T, typename F>
DEVICE_FUNCTION void store_residual(const update_residual_call &call, int64_t at, const residual_row<T> &old, F factor,
                                    bool weighted, double *sums)
{
    const T r = multiply_add(factor, old.q, old.r), z = old.weight * r;
    ((T *)call.r)[at] = r;
    sums[RESIDUAL_RR] += real_product(r, r);
    if (weighted) {
        sums[RESIDUAL_RWR] += real_product(r, z);
        sums[RESIDUAL_WRWR] += real_product(z, z);
    }
}

#endif
