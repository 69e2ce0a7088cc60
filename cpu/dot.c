#include "cpu/sums.h"

ALWAYS_INLINE void dot_chunk(const void *context, int32_t column, int64_t first, int32_t rows, double (*terms)[CHUNK])
{
    const struct dot_call *const call = context;
    const real *const x = (const real *)call->x + reals_before(call->shape, column, first);
    const real *const y = (const real *)call->y + reals_before(call->shape, column, first);
#pragma omp simd
    for (int64_t i = 0; i < rows; i++) {
        terms[0][i] = real_product(x + i * PARTS, y + i * PARTS);
        if (IS_COMPLEX)
            terms[1][i] = imaginary_product(x + i * PARTS, y + i * PARTS);
    }
}

void KERNEL(dot)(const struct dot_call *call)
{
    sum_chunks(call, dot_chunk, call->shape, &call->sums, PARTS);
}
