/* Passes that import and check a matrix on a GPU. Most are over its entries. The cores have loops of their own for
 * this, in sparse/, and share the rule for asymmetry. */
#ifndef STARCG_KERNEL_SETUP_CHECKS_H
#define STARCG_KERNEL_SETUP_CHECKS_H

#include "kernel/setup/atomics.h"
#include "kernel/setup/rows.h"

/* An array of the caller's indices. */
struct given_indices {
    const void *array;
    bool wide; /* of 64 bits */
    int32_t base;
};

SHARED_FUNCTION int64_t given_integer(struct given_indices given, int64_t i)
{
    return given.wide ? ((const int64_t *)given.array)[i] : ((const int32_t *)given.array)[i];
}

/* Counted from 0. Anything below the base gives -1. */
SHARED_FUNCTION int64_t given_index(struct given_indices given, int64_t i)
{
    return max64(given_integer(given, i), given.base - 1) - given.base;
}

/* The row starts must have been checked. An array of `made` that is the caller's own is not written. */
struct importing {
    struct given_indices starts, columns;
    starcg_type type;
    const void *values;
    struct rows made;
    int32_t *irregular; /* is set unless the columns of each row are in range, ascending and distinct */
};

SHARED_FUNCTION void import_start(const struct importing *call, int64_t row)
{
    call->made.starts[row] = given_index(call->starts, row);
}

SHARED_FUNCTION void import_entry(const struct importing *call, int64_t at)
{
    const struct rows *const made = &call->made;
    const int64_t column = given_index(call->columns, at);
    if (column < 0 || column >= made->cols ||
        (at > 0 && column <= given_index(call->columns, at - 1) && made->starts[row_holding(made, at)] != at))
        STORE_SHARED(int32_t, call->irregular, 1);
    if (made->columns != call->columns.array)
        made->columns[at] = (int32_t)column;
    if (made->values != call->values)
        set_number(made->values, at, made->parts, vector_element(call->type, call->values, at));
}

struct diagonal_reading {
    struct rows a;
    double *diagonal; /* the real parts */
};

SHARED_FUNCTION void read_diagonal_entry(const struct diagonal_reading *call, int64_t row)
{
    const int64_t at = find_entry(call->a.starts, call->a.columns, row, row);
    call->diagonal[row] = at >= 0 ? call->a.values[at * call->a.parts] : 0;
}

/* Asymmetry is rounding up to the first of these times the geometric mean of the two diagonal entries. Up to the second
 * times the smaller of them, as assembly in single precision or printing leaves, it is too slight to hinder CG. */
static const double ROUNDED_ASYMMETRY = 1e-12, SLIGHT_ASYMMETRY = 1e-5;

/* A quick test that suffices for is_negligible. Both are false for a gap that is not a number. */
SHARED_FUNCTION bool is_slight(double gap, double first_diagonal, double second_diagonal)
{
    return (gap <= SLIGHT_ASYMMETRY * fabs(first_diagonal)) & (gap <= SLIGHT_ASYMMETRY * fabs(second_diagonal));
}

SHARED_FUNCTION bool is_negligible(starcg_scalar gap, double first_diagonal, double second_diagonal)
{
    return is_zero(gap) || is_slight(fabs(gap.re) + fabs(gap.im), first_diagonal, second_diagonal) ||
           hypot(gap.re, gap.im) <= fmax(ROUNDED_ASYMMETRY * sqrt(fabs(first_diagonal)) * sqrt(fabs(second_diagonal)),
                                         SLIGHT_ASYMMETRY * fmin(fabs(first_diagonal), fabs(second_diagonal)));
}

SHARED_FUNCTION starcg_scalar gap_to_image(starcg_scalar value, starcg_scalar image, bool conjugate)
{
    return number_of(value.re - image.re, value.im + (conjugate ? image.im : -image.im));
}

/* What the comparison of each entry with its mirror image finds. It starts zeroed. */
struct mirror_findings {
    double from_end; /* the entries from the first that is not finite or differs too much, to the last */
    int32_t inexact; /* in a value, or in which entries are stored */
};

struct mirroring {
    struct rows a;
    const double *diagonal;
    bool conjugate;
    struct mirror_findings *findings;
};

SHARED_FUNCTION void compare_with_image(const struct mirroring *call, int64_t at)
{
    const struct rows *const a = &call->a;
    const int64_t row = row_holding(a, at), column = a->columns[at],
                  image = find_entry(a->starts, a->columns, column, row);
    const starcg_scalar gap =
        gap_to_image(number_at(a->values, at, a->parts),
                     image >= 0 ? number_at(a->values, image, a->parts) : number_of(0, 0), call->conjugate);
    if (image >= 0 && is_zero(gap))
        return;
    if (LOAD_CACHED(&call->findings->inexact) == 0)
        STORE_SHARED(int32_t, &call->findings->inexact, 1);
    if (!is_negligible(gap, call->diagonal[row], call->diagonal[column]))
        raise_shared(&call->findings->from_end, (double)(a->entries - at));
}

/* For two matrices with the same row starts. */
struct pattern_comparison {
    const int32_t *first, *second;
    int32_t *differs;
};

SHARED_FUNCTION void compare_column(const struct pattern_comparison *call, int64_t at)
{
    if (call->first[at] != call->second[at] && LOAD_CACHED(call->differs) == 0)
        STORE_SHARED(int32_t, call->differs, 1);
}

/* Row i of the sample is the first entries of row rows[i]. */
struct row_sampling {
    struct rows a, sample;
    const int32_t *rows;
};

SHARED_FUNCTION void copy_sampled_entry(const struct row_sampling *call, int64_t at)
{
    const int64_t i = row_holding(&call->sample, at),
                  from = call->a.starts[call->rows[i]] + at - call->sample.starts[i];
    call->sample.columns[at] = call->a.columns[from];
    set_number(call->sample.values, at, call->a.parts, number_at(call->a.values, from, call->a.parts));
}

#endif
