#include "cpu/scalar.h"

ALWAYS_INLINE void convert_column(const struct convert_call *call, int32_t column, bool from_single, bool weighted)
{
    const int64_t start = reals_before(call->shape, column, 0);
    const double unit = conversion_unit(call, column);
    const real factor = (real)call->by.factor, *const weights = call->weights;
    const float *const narrow = (const float *)call->x + (from_single ? start + call->by.first * PARTS : 0);
    const double *const wide = (const double *)call->x + (from_single ? 0 : start + call->by.first * PARTS);
    real *const y = (real *)call->y + start;
#pragma omp simd
    for (int64_t i = 0; i < call->shape.rows; i++)
        for (int32_t part = 0; part < PARTS; part++) {
            const int64_t at = i * PARTS + part;
            y[at] = (weighted ? factor * weights[i] : factor) * (real)(unit * (from_single ? narrow[at] : wide[at]));
        }
}

void KERNEL(convert)(const struct convert_call *call)
{
    const bool from_single = type_is_single(call->by.from);
    for (int32_t column = 0; column < call->shape.columns; column++) {
        if (has_stopped(call->scalars, column))
            continue;
        if (call->weights != NULL)
            from_single ? convert_column(call, column, true, true) : convert_column(call, column, false, true);
        else
            from_single ? convert_column(call, column, true, false) : convert_column(call, column, false, false);
    }
}
