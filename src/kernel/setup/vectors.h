/* Passes that take the caller's vectors to and from a GPU's blocks, and test them there. */
#ifndef STARCG_KERNEL_SETUP_VECTORS_H
#define STARCG_KERNEL_SETUP_VECTORS_H

#include "kernel/setup/atomics.h"
#include "kernel/setup/rows.h"

/* to = factor from. */
struct moving_vector {
    starcg_type from_type, to_type;
    const void *from; /* NULL for zeros */
    void *to;         /* NULL only to measure */
    struct factor factor;
    const int32_t *from_places, *to_places; /* of each element, or NULL for its own */
    double *largest;                        /* is raised to the magnitude of what was read, unless it is NULL */
};

/* A NaN counts as infinite. */
SHARED_FUNCTION double larger_magnitude(double largest, double value)
{
    return fabs(value) <= largest ? largest : isnan(value) ? (double)INFINITY : fabs(value);
}

/* Gives the magnitude of what it read. */
SHARED_FUNCTION double moved_element(const struct moving_vector *call, int64_t i)
{
    const starcg_scalar value =
        call->from != NULL
            ? vector_element(call->from_type, call->from, call->from_places != NULL ? call->from_places[i] : i)
            : number_of(0, 0);
    if (call->to != NULL)
        set_vector_element(call->to_type, call->to, call->to_places != NULL ? call->to_places[i] : i,
                           call->from != NULL ? scaled(value, call->factor) : value);
    return larger_magnitude(larger_magnitude(0, value.re), value.im);
}

/* An item of the pass moves this many elements, a warp's width apart, so that few items meet at `largest`. */
enum { MOVED_TOGETHER = 8, MOVED_APART = 32 };

struct vector_move {
    struct moving_vector vector;
    int64_t count;
};

SHARED_FUNCTION int64_t move_items(int64_t count)
{
    return divide_up(count, (int64_t)MOVED_TOGETHER * MOVED_APART) * MOVED_APART;
}

SHARED_FUNCTION void move_elements(const struct vector_move *call, int64_t item)
{
    const int64_t first = (item - item % MOVED_APART) * MOVED_TOGETHER + item % MOVED_APART;
    double largest = 0;
    for (int64_t i = first; i < min64(first + (int64_t)MOVED_TOGETHER * MOVED_APART, call->count); i += MOVED_APART)
        largest = larger_magnitude(largest, moved_element(&call->vector, i));
    if (call->vector.largest != NULL)
        raise_shared(call->vector.largest, largest);
}

/* to = 1 / (scale diagonal), in a real type. */
struct inversion {
    const double *diagonal;
    double scale;
    starcg_type type;
    void *to;
};

SHARED_FUNCTION void invert_element(const struct inversion *call, int64_t i)
{
    set_vector_element(call->type, call->to, i, number_of(1 / (call->scale * call->diagonal[i]), 0));
}

/* The squares of r = factor (b - A x), and of r over the scaled diagonal. */
struct row_residuals {
    struct rows a;
    starcg_type type;
    const void *b, *x;
    struct factor factor;
    const double *diagonal;
    double scale;
    double *plain, *over_diagonal;
};

SHARED_FUNCTION void square_residual(const struct row_residuals *call, int64_t row)
{
    const struct rows *const a = &call->a;
    const starcg_scalar b = vector_element(call->type, call->b, row);
    starcg_scalar sum = {0, 0};
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        sum = add_product(sum, value_at(a, at), vector_element(call->type, call->x, a->columns[at]),
                          type_parts(call->type));
    const starcg_scalar r = scaled(number_of(b.re - sum.re, b.im - sum.im), call->factor);
    const double divisor = call->scale * call->diagonal[row];
    call->plain[row] = square_of(r);
    call->over_diagonal[row] = square_of(number_of(r.re / divisor, r.im / divisor));
}

#endif
