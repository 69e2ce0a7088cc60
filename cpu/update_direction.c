#include "cpu/scalar.h"

/* Pieces are taken from the last to the first: the pass before left the end of r in the cache, and the next begins with
 * the start of p. */
enum { PIECE = 1 << 15 };

ALWAYS_INLINE void update_column(const struct update_direction_call *call, int32_t column, bool weighted, bool with_x)
{
    const real owed = (real)call->state[column].owed, beta = (real)call->state[column].beta;
    const int64_t start = reals_before(call->shape, column, 0), rows = call->shape.rows;
    const real *const z = (const real *)call->z + start, *const weights = call->weights;
    real *const x = with_x ? (real *)call->x + start : NULL, *const p = (real *)call->p + start;
    for (int64_t first = (rows - 1) / PIECE * PIECE; first >= 0; first -= PIECE) {
        const int64_t end = min64(first + PIECE, rows);
#pragma omp simd
        for (int64_t i = first; i < end; i++)
            for (int32_t part = 0; part < PARTS; part++) {
                const int64_t at = i * PARTS + part;
                const real direction = p[at];
                if (with_x)
                    x[at] = real_fma(owed, direction, x[at]);
                p[at] = real_fma(beta, direction, weighted ? weights[i] * z[at] : z[at]);
            }
    }
}

void KERNEL(update_direction)(const struct update_direction_call *call)
{
    for (int32_t column = 0; column < call->shape.columns; column++) {
        if (call->state[column].phase != call->phase)
            continue;
        if (call->x == NULL)
            update_column(call, column, call->weights != NULL, false);
        else if (call->weights != NULL)
            update_column(call, column, true, true);
        else
            update_column(call, column, false, true);
    }
}
