#include "cpu/scalar.h"

void KERNEL(fill)(const struct fill_call *call)
{
    const real value[2] = {(real)call->value.re, (real)call->value.im};
    const int64_t count = call->shape.rows * call->shape.columns;
    real *const x = call->x;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        for (int32_t part = 0; part < PARTS; part++)
            x[i * PARTS + part] = value[part];
}
