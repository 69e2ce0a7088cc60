#include "cpu/simd.h"

void KERNEL(pack)(const struct pack_call *call)
{
    const int64_t rows = call->shape.rows;
    for (int32_t column = 0; column < call->shape.columns; column++) {
        const real *const x = (const real *)call->x + column * call->x_rows * PARTS;
        real *const out = (real *)call->out + reals_before(call->shape, column, 0);
        int64_t i = 0;
        for (; i + VEC_LANES <= rows; i += VEC_LANES)
            vec_store(out + i * PARTS, vec_gather(x, x, 0, false, call->indices + i));
        for (; i < rows; i++)
            memcpy(out + i * PARTS, x + (int64_t)call->indices[i] * PARTS, PARTS * sizeof(real));
        for (i = 0; call->weights != NULL && i < rows * PARTS; i++)
            out[i] *= ((const real *)call->weights)[call->indices[i / PARTS]];
    }
}
