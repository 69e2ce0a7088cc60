#include "cpu/slices.h"

/* The rows of a level lie far apart in b and x, so they are asked for so many places ahead. */
enum { AHEAD = 2 * LANES };

/* What the rows read from earlier slices goes through the lanes together. */
ALWAYS_INLINE void solve_together(const real *values, const int32_t *codes, int32_t width, const real *work, real *own)
{
    vec sums[SLICE_VECS];
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        sums[v] = vec_load(own + v * VEC_REALS);
    for (int64_t j = 0; j < width; j++)
        add_coded(sums, values + j * SLICE_REALS, codes + j * LANES, (struct source){.x = work}, false);
    UNROLLED
    for (int64_t v = 0; v < SLICE_VECS; v++)
        vec_store(own + v * VEC_REALS, sums[v] + 0);
}

ALWAYS_INLINE void solve_in_turn(const real *values, const int32_t *codes, int32_t width, const real *work, real *own)
{
    for (int64_t lane = 0; lane < LANES; lane++) {
        element sum = element_at(own, lane);
        for (int64_t at = lane; at < (int64_t)width * LANES && codes[at] != 0; at += LANES)
            sum = multiply_add(element_at(values, at), element_at(work, codes[at]), sum);
        for (int32_t part = 0; part < PARTS; part++)
            own[lane * PARTS + part] = sum.part[part] + 0;
    }
}

static void solve_column(const struct triangular_solve_call *call, int64_t column)
{
    const int64_t rows = call->shape.rows;
    const real *const b = (const real *)call->b + column * call->b_rows * PARTS, *const weights = call->weights;
    real *const work = (real *)call->work + column * triangular_solve_work_rows(rows) * PARTS;
    memset(work, 0, sizeof(real) * SLICE_REALS);
    for (int64_t first = 0; first < rows; first += LANES) {
        const struct triangle_slice slice = call->slices[first / LANES];
        const int64_t count = min64(LANES, rows - first);
        real *const own = work + (LANES + first) * PARTS;
        for (int64_t i = first + AHEAD; i < min64(first + AHEAD + LANES, rows); i++) {
            __builtin_prefetch(b + (int64_t)call->sources[i] * PARTS);
            if (call->targets != NULL)
                __builtin_prefetch((real *)call->x + (column * rows + call->targets[i]) * PARTS, 1);
        }
        if (count < LANES)
            memset(own, 0, sizeof(real) * SLICE_REALS);
        for (int64_t i = 0; i < count * PARTS; i++)
            own[i] = (weights != NULL ? weights[first + i / PARTS] : 1) *
                     b[(int64_t)call->sources[first + i / PARTS] * PARTS + i % PARTS];
        const int64_t inner = slice.start + (int64_t)slice.outer * LANES;
        if (slice.outer > 0)
            solve_together((const real *)call->values + slice.start * PARTS, call->codes + slice.start, slice.outer,
                           work, own);
        if (slice.width > slice.outer)
            solve_in_turn((const real *)call->values + inner * PARTS, call->codes + inner, slice.width - slice.outer,
                          work, own);
        for (int64_t i = 0; call->targets != NULL && i < count; i++)
            set_element(call->x, column * rows + call->targets[first + i], element_at(own, i));
    }
}

void KERNEL(triangular_solve)(const struct triangular_solve_call *call)
{
    for (int32_t column = 0; column < call->shape.columns; column++)
        if (!has_stopped(call->scalars, column))
            solve_column(call, column);
}
