/* Passes that measure A against its diagonal D: the strength of connection, and bounds on the spectrum of D^-1 A. The
 * strength of an entry is |a_ij| / sqrt(a_ii a_jj), as in Vanek, Mandel and Brezina (1996). */
#ifndef STARCG_KERNEL_SETUP_SPECTRUM_H
#define STARCG_KERNEL_SETUP_SPECTRUM_H

#include "kernel/setup/rows.h"

/* A row whose diagonal is not above `least` is inactive. Its diagonal counts as infinite, so its unknown is never
 * corrected. */
struct strength {
    struct rows a;
    double least;
    bool negative_only; /* only negative entries can be strong, as suits a positive near-nullspace */
    double *diagonal;   /* D: infinite in an inactive row, and perhaps raised by raise_diagonal */
    double *roots;      /* 1 / sqrt(a_ii), or 0 in an inactive row */
    float *strongest; /* each row's largest off-diagonal strength; 0 if the row is so diagonally dominant that smoothing
                         alone solves it */
    double *gershgorin_bound[2]; /* the absolute row sums of D^-1/2 A D^-1/2 and of D^-1 A */
};

SHARED_FUNCTION void find_diagonal(const struct strength *call, int64_t row)
{
    int64_t at = call->a.starts[row];
    while (at < call->a.starts[row + 1] && call->a.columns[at] < row)
        at++;
    const double value = at < call->a.starts[row + 1] && call->a.columns[at] == row ? value_at(&call->a, at).re : 0;
    call->diagonal[row] = value > call->least ? value : (double)INFINITY;
    call->roots[row] = 1 / sqrt(call->diagonal[row]);
}

SHARED_FUNCTION bool may_connect(const struct strength *call, int64_t at)
{
    return !call->negative_only | (value_at(&call->a, at).re < 0);
}

/* Finds the row's largest strength and its Gershgorin bounds. */
SHARED_FUNCTION void measure_row_strength(const struct strength *call, int64_t row)
{
    const double dominant = 0.1, root = call->roots[row];
    double symmetric = 0, plain = 0, strongest = FLT_MIN;
    for (int64_t at = call->a.starts[row]; at < call->a.starts[row + 1]; at++) {
        const int32_t column = call->a.columns[at];
        const double size = column != row ? size_at(&call->a, at, root) : 0, strength = size * call->roots[column];
        symmetric += strength;
        plain += size;
        const double connection = strength * may_connect(call, at);
        strongest = connection > strongest ? connection : strongest;
    }
    call->strongest[row] = symmetric > dominant ? (float)strongest : 0;
    call->gershgorin_bound[0][row] = 1 + symmetric;
    call->gershgorin_bound[1][row] = 1 + plain * root;
}

/* Raises the diagonal of the rows whose Gershgorin bound is above the mean, in proportion. */
struct levelling {
    struct strength strength;
    const double *bounds;   /* of D^-1/2 A D^-1/2 */
    double *terms, *counts; /* for the mean over the rows that are not diagonally dominant */
    double mean;
};

SHARED_FUNCTION void weigh_bound(const struct levelling *call, int64_t row)
{
    call->counts[row] = call->strength.strongest[row] > 0;
    call->terms[row] = call->strength.strongest[row] > 0 ? call->bounds[row] : 0;
}

SHARED_FUNCTION void raise_diagonal(const struct levelling *call, int64_t row)
{
    if (call->strength.strongest[row] > 0 && call->bounds[row] > call->mean)
        call->strength.diagonal[row] *= call->bounds[row] / call->mean;
}

/* The Lanczos iteration (Lanczos, 1950) on D^-1 A in the D inner product, which estimates the largest eigenvalue. The
 * vectors are stored unnormalised, and are multiplied by their factors as they are read. Each pass leaves the terms of
 * an inner product in `terms`, for the caller to sum. */
struct lanczos {
    struct strength strength;
    double *current, *other;
    double current_factor, other_factor;
    double *terms;
};

/* other = a pseudo-random start vector, and current = 0. Diagonally dominant rows are left at zero, since they need not
 * be symmetric. */
SHARED_FUNCTION void start_lanczos(const struct lanczos *call, int64_t row)
{
    const double value = call->strength.strongest[row] > 0 ? (double)scrambled(row) / INT32_MAX - 0.5 : 0;
    set_number(call->other, row, call->strength.a.parts, number_of(value / sqrt(call->strength.diagonal[row]), 0));
    set_number(call->current, row, call->strength.a.parts, number_of(0, 0));
    call->terms[row] = value * value;
}

/* other = D^-1 A current - other, with the terms of current' A current. */
SHARED_FUNCTION void advance_lanczos(const struct lanczos *call, int64_t row)
{
    const struct rows *const a = &call->strength.a;
    starcg_scalar sum = {0, 0};
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        sum = add_product(sum, value_at(a, at), number_at(call->current, a->columns[at], a->parts), a->parts);
    sum = number_times(call->current_factor, sum);
    const starcg_scalar own = number_times(call->current_factor, number_at(call->current, row, a->parts)),
                        other = number_times(-call->other_factor, number_at(call->other, row, a->parts));
    call->terms[row] = own.re * sum.re + own.im * sum.im;
    set_number(call->other, row, a->parts,
               add_product(other, number_of(1 / call->strength.diagonal[row], 0), sum, a->parts));
}

/* other -= current, with the terms of other' D other. */
SHARED_FUNCTION void finish_lanczos(const struct lanczos *call, int64_t row)
{
    const int32_t parts = call->strength.a.parts;
    const starcg_scalar other = add_product(number_at(call->other, row, parts), number_of(-call->current_factor, 0),
                                            number_at(call->current, row, parts), parts);
    set_number(call->other, row, parts, other);
    call->terms[row] = call->strength.roots[row] > 0 ? call->strength.diagonal[row] * square_of(other) : 0;
}

#endif
