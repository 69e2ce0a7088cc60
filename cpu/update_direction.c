#include "cpu/scalar.h"

/* Pieces are taken from the last to the first: the pass before left the end of r in the cache, and the next begins with
 * the start of p. */
enum { PIECE = 1 << 15 };

ALWAYS_INLINE void update_column(const struct update_direction_call *call, int32_t column, bool weighted, bool with_x,
                                 bool complex_factors)
{
    const element step = element_of(coefficient_value(&call->scalars[column], call->step)),
                  beta = element_of(coefficient_value(&call->scalars[column], call->beta));
    const int64_t start = reals_before(call->shape, column, 0), rows = call->shape.rows;
    const real *const z = (const real *)call->z + start, *const weights = call->weights;
    real *const x = with_x ? (real *)call->x + start : NULL, *const p = (real *)call->p + start;
    for (int64_t first = (rows - 1) / PIECE * PIECE; first >= 0; first -= PIECE) {
        const int64_t end = min64(first + PIECE, rows);
        INDEPENDENT
        for (int64_t i = first; i < end; i++) {
            const element direction = element_at(p, i),
                          own = weighted ? times(weights[i], element_at(z, i)) : element_at(z, i);
            if (with_x)
                set_element(x, i, add_multiple(step, complex_factors, direction, element_at(x, i)));
            set_element(p, i, add_multiple(beta, complex_factors, direction, own));
        }
    }
}

ALWAYS_INLINE void update_in_its_form(const struct update_direction_call *call, int32_t column, bool complex_factors)
{
    if (call->x == NULL)
        update_column(call, column, call->weights != NULL, false, complex_factors);
    else if (call->weights != NULL)
        update_column(call, column, true, true, complex_factors);
    else
        update_column(call, column, false, true, complex_factors);
}

void KERNEL(update_direction)(const struct update_direction_call *call)
{
    for (int32_t column = 0; column < call->shape.columns; column++) {
        if (!takes_direction_update(call, column))
            continue;
        if (IS_COMPLEX && is_complex_factor(call->beta, call->shape.type))
            update_in_its_form(call, column, true);
        else
            update_in_its_form(call, column, false);
    }
}
