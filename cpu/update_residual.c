#include "cpu/sums.h"

ALWAYS_INLINE void update_chunk(const void *context, int32_t column, int64_t first, int32_t rows,
                                double (*terms)[CHUNK])
{
    const struct update_residual_call *const call = context;
    const real alpha = (real)call->sums.state[column].alpha;
    const real *const q = (const real *)call->q + reals_before(call->shape, column, first);
    real *const r = (real *)call->r + reals_before(call->shape, column, first);
    if (call->weights == NULL) {
#pragma omp simd
        for (int64_t i = 0; i < rows; i++) {
            for (int32_t part = 0; part < PARTS; part++)
                r[i * PARTS + part] = real_fma(-alpha, q[i * PARTS + part], r[i * PARTS + part]);
            terms[SUM_PLAIN][i] = real_product(r + i * PARTS, r + i * PARTS);
        }
        return;
    }
    const real *const weights = (const real *)call->weights + first;
    _Alignas(64) real z[CHUNK * PARTS];
#pragma omp simd
    for (int64_t i = 0; i < rows; i++) {
        for (int32_t part = 0; part < PARTS; part++) {
            const int64_t at = i * PARTS + part;
            r[at] = real_fma(-alpha, q[at], r[at]);
            z[at] = weights[i] * r[at];
        }
        terms[SUM_PLAIN][i] = real_product(r + i * PARTS, r + i * PARTS);
        terms[SUM_WEIGHTED][i] = real_product(r + i * PARTS, z + i * PARTS);
        terms[SUM_SCALED][i] = real_product(z + i * PARTS, z + i * PARTS);
    }
}

void KERNEL(update_residual)(const struct update_residual_call *call)
{
    if (call->weights == NULL)
        sum_chunks(call, update_chunk, call->shape, &call->sums, 1);
    else
        sum_chunks(call, update_chunk, call->shape, &call->sums, SUM_SLOTS);
}
