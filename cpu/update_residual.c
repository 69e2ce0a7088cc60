#include "cpu/sums.h"

/* In the `general` form, r is scaled and alpha is complex if the type is. */
ALWAYS_INLINE void update_rows(const struct update_residual_call *call, int32_t column, int64_t first, int32_t rows,
                               double (*terms)[CHUNK], bool weighted, bool general)
{
    const struct scalars *const scalars = &call->sums.scalars[column];
    const element factor = times(-1, element_of(coefficient_value(scalars, call->alpha)));
    const real keep = (real)coefficient_value(scalars, call->keep).re;
    const real *const q = (const real *)call->q + reals_before(call->shape, column, first);
    const real *const weights = weighted ? (const real *)call->weights + first : NULL;
    real *const r = (real *)call->r + reals_before(call->shape, column, first);
    INDEPENDENT
    for (int64_t i = 0; i < rows; i++) {
        const element updated =
            add_multiple(factor, general, element_at(q, i), general ? times(keep, element_at(r, i)) : element_at(r, i));
        set_element(r, i, updated);
        terms[RESIDUAL_RR][i] = real_product(updated.part, updated.part);
        if (!weighted)
            continue;
        const element z = times(weights[i], updated);
        terms[RESIDUAL_RWR][i] = real_product(updated.part, z.part);
        terms[RESIDUAL_WRWR][i] = real_product(z.part, z.part);
    }
}

ALWAYS_INLINE void update_chunk(const void *context, int32_t column, int64_t first, int32_t rows,
                                double (*terms)[CHUNK])
{
    const struct update_residual_call *const call = context;
    const bool general = is_general_update(call);
    if (call->weights != NULL)
        general ? update_rows(call, column, first, rows, terms, true, true)
                : update_rows(call, column, first, rows, terms, true, false);
    else
        general ? update_rows(call, column, first, rows, terms, false, true)
                : update_rows(call, column, first, rows, terms, false, false);
}

void KERNEL(update_residual)(const struct update_residual_call *call)
{
    if (call->weights == NULL)
        sum_chunks(call, update_chunk, call->shape, &call->sums, 1);
    else
        sum_chunks(call, update_chunk, call->shape, &call->sums, KERNEL_SUMS);
}
