#include "cpu/scalar.h"

ALWAYS_INLINE void combine_column(const struct lincomb_call *call, int32_t column, bool three)
{
    const struct scalars *const scalars = &call->scalars[column];
    const int64_t start = reals_before(call->shape, column, 0), rows = call->shape.rows;
    const element a = element_of(coefficient_value(scalars, call->factors[0])),
                  b = element_of(coefficient_value(scalars, call->factors[1])),
                  c = element_of(coefficient_value(scalars, call->factors[2]));
    const real *const u = (const real *)call->x[0] + start, *const v = (const real *)call->x[1] + start,
                      *const w = three ? (const real *)call->x[2] + start : NULL;
    real *const y = (real *)call->y + start;
    INDEPENDENT
    for (int64_t i = 0; i < rows; i++) {
        const element sum = multiply_add(b, element_at(v, i), product(a, element_at(u, i)));
        set_element(y, i, three ? multiply_add(c, element_at(w, i), sum) : sum);
    }
}

void KERNEL(lincomb)(const struct lincomb_call *call)
{
    for (int32_t column = 0; column < call->shape.columns; column++)
        if (!has_stopped(call->scalars, column))
            call->terms == MAX_TERMS ? combine_column(call, column, true) : combine_column(call, column, false);
}
