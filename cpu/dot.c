#include "cpu/sums.h"

ALWAYS_INLINE void multiply_rows(const struct dot_call *call, int32_t column, int64_t first, int32_t rows,
                                 double (*terms)[CHUNK], bool weighted)
{
    const real *const x = (const real *)call->x + reals_before(call->shape, column, first);
    const real *const y = (const real *)call->y + reals_before(call->shape, column, first);
    const real *const weights = weighted ? (const real *)call->weights + first : NULL;
    const real sign = call->bilinear ? -1 : 1;
    INDEPENDENT
    for (int64_t i = 0; i < rows; i++) {
        element a = element_at(x, i);
        const element b = weighted ? times(weights[i], element_at(y, i)) : element_at(y, i);
        if (IS_COMPLEX)
            a.part[PARTS - 1] *= sign;
        terms[0][i] = real_product(a.part, b.part);
        if (IS_COMPLEX)
            terms[1][i] = imaginary_product(a.part, b.part);
    }
}

ALWAYS_INLINE void dot_chunk(const void *context, int32_t column, int64_t first, int32_t rows, double (*terms)[CHUNK])
{
    const struct dot_call *const call = context;
    if (call->weights != NULL)
        multiply_rows(call, column, first, rows, terms, true);
    else
        multiply_rows(call, column, first, rows, terms, false);
}

void KERNEL(dot)(const struct dot_call *call)
{
    sum_chunks(call, dot_chunk, call->shape, &call->sums, PARTS);
}
