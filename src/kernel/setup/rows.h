/* CSR matrices in the memory of the device that does a setup, and arithmetic on their values.
 *
 * This folder holds the passes of a setup. A pass is a function that is applied to every entry, row, node or aggregate,
 * and whose result does not depend on the order of these calls, so they can run in parallel. The cores and a GPU run
 * the same passes, in double precision. */
#ifndef STARCG_KERNEL_SETUP_ROWS_H
#define STARCG_KERNEL_SETUP_ROWS_H

#include <float.h>
#include <math.h>

#include "kernel/elements.h"

/* A CSR matrix with ascending columns in each row. Only the input of an adjoint may have null `values`, for a pattern,
 * or null `starts`, for one entry in each row. */
struct rows {
    int64_t count, cols, entries;
    int64_t *starts;
    int32_t *columns;
    double *values;
    double scale;  /* the matrix is `scale` times the stored values */
    int32_t parts; /* doubles in a value: 1 if real, 2 if complex */
};

SHARED_FUNCTION int64_t row_start(const struct rows *rows, int64_t row)
{
    return rows->starts != NULL ? rows->starts[row] : row;
}

/* The row that an entry is in. A pass over entries needs this, and is as fast on a graph with hubs as on a mesh. */
SHARED_FUNCTION int64_t row_holding(const struct rows *rows, int64_t at)
{
    int64_t low = 0;
    for (int64_t count = rows->count; count > 1; count -= count / 2)
        low += rows->starts[low + count / 2] <= at ? count / 2 : 0;
    return low;
}

/* The position of an entry, or -1 if it is not stored. */
SHARED_FUNCTION int64_t find_entry(const int64_t *starts, const int32_t *columns, int64_t row, int64_t column)
{
    int64_t low = starts[row], count = starts[row + 1] - low;
    for (; count > 1; count -= count / 2)
        low += columns[low + count / 2] <= column ? count / 2 : 0;
    return count == 1 && columns[low] == column ? low : -1;
}

SHARED_FUNCTION starcg_scalar number_at(const double *numbers, int64_t at, int32_t parts)
{
    return parts == 1 ? number_of(numbers[at], 0) : number_of(numbers[2 * at], numbers[2 * at + 1]);
}

SHARED_FUNCTION void set_number(double *numbers, int64_t at, int32_t parts, starcg_scalar number)
{
    numbers[at * parts] = number.re;
    if (parts == 2)
        numbers[2 * at + 1] = number.im;
}

SHARED_FUNCTION starcg_scalar number_times(double factor, starcg_scalar number)
{
    return number_of(factor * number.re, factor * number.im);
}

SHARED_FUNCTION starcg_scalar conjugate_of(starcg_scalar number)
{
    return number_of(number.re, -number.im);
}

/* sum + a b. */
SHARED_FUNCTION starcg_scalar add_product(starcg_scalar sum, starcg_scalar a, starcg_scalar b, int32_t parts)
{
    return parts == 1 ? number_of(sum.re + a.re * b.re, 0)
                      : number_of(sum.re + (a.re * b.re - a.im * b.im), sum.im + (a.re * b.im + a.im * b.re));
}

SHARED_FUNCTION double square_of(starcg_scalar number)
{
    return number.re * number.re + number.im * number.im;
}

SHARED_FUNCTION starcg_scalar value_at(const struct rows *rows, int64_t at)
{
    return number_times(rows->scale, number_at(rows->values, at, rows->parts));
}

/* |factor a_ij|. The caller chooses the factor so that the square of a complex entry stays in range. */
SHARED_FUNCTION double size_at(const struct rows *rows, int64_t at, double factor)
{
    const starcg_scalar value = number_times(factor, value_at(rows, at));
    return rows->parts == 1 ? fabs(value.re) : sqrt(square_of(value));
}

/* A hash that permutes the integers below 2^31: pseudo-random, reproducible, and without collisions. */
SHARED_FUNCTION uint32_t scrambled(int64_t index)
{
    const uint32_t mask = INT32_MAX;
    uint32_t bits = ((uint32_t)index + 1) * 0x2c1b3c6dU & mask;
    bits = (bits ^ bits >> 15) * 0x297a2d39U & mask;
    bits = (bits ^ bits >> 13) * 0x45d9f3b5U & mask;
    return bits ^ bits >> 16;
}

enum { FOLD_LANES = 32, FOLD_DEPTH = 32 };

struct folding {
    const double *from;
    double *to;
    int64_t count; /* in each array */
    bool largest;  /* take the maximum instead of the sum */
};

SHARED_FUNCTION double folded(bool largest, double total, double term)
{
    return !largest ? total + term : term > total ? term : total;
}

SHARED_FUNCTION int64_t folded_count(int64_t count)
{
    return divide_up(count, (int64_t)FOLD_LANES * FOLD_DEPTH) * FOLD_LANES;
}

/* One level of a reduction in a fixed order: to[item] combines FOLD_DEPTH numbers of one array, FOLD_LANES apart. */
SHARED_FUNCTION void fold_numbers(const struct folding *call, int64_t item)
{
    const int64_t left = folded_count(call->count), i = item % left,
                  first = (i - i % FOLD_LANES) * FOLD_DEPTH + i % FOLD_LANES;
    const double *const from = call->from + item / left * call->count;
    double total = 0;
    for (int64_t at = first; at < min64(first + (int64_t)FOLD_LANES * FOLD_DEPTH, call->count); at += FOLD_LANES)
        total = folded(call->largest, total, from[at]);
    call->to[item] = total;
}

#endif
