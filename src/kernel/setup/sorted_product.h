/* Passes of a sparse matrix-matrix product by expansion, sorting and compression (Bell, Dalton and Olson, 2012). All
 * but the row starts are computed entry by entry, so a hub's row costs no more than its terms. */
#ifndef STARCG_KERNEL_SETUP_SORTED_PRODUCT_H
#define STARCG_KERNEL_SETUP_SORTED_PRODUCT_H

#include "kernel/setup/rows.h"

/* Entry `at` of `from` becomes the entries of `to` from offsets[at] up to offsets[at + 1]. */
struct regrouping {
    struct rows from, to;
    struct rows factor; /* the right one, for the expansion */
    int64_t *offsets;
};

SHARED_FUNCTION void count_terms(const struct regrouping *call, int64_t at)
{
    call->offsets[at] = call->factor.starts[call->from.columns[at] + 1] - call->factor.starts[call->from.columns[at]];
}

SHARED_FUNCTION void expand_terms(const struct regrouping *call, int64_t at)
{
    const starcg_scalar left = value_at(&call->from, at);
    int64_t on = call->factor.starts[call->from.columns[at]];
    for (int64_t term = call->offsets[at]; term < call->offsets[at + 1]; term++, on++) {
        call->to.columns[term] = call->factor.columns[on];
        set_number(call->to.values, term, call->to.parts,
                   add_product(number_of(0, 0), left, value_at(&call->factor, on), call->to.parts));
    }
}

/* These two mark the first term of each entry: where the column changes, and where a row begins. */
SHARED_FUNCTION void mark_new_column(const struct regrouping *call, int64_t at)
{
    call->offsets[at] = at == 0 || call->from.columns[at] != call->from.columns[at - 1];
}

SHARED_FUNCTION void mark_new_row(const struct regrouping *call, int64_t row)
{
    if (call->from.starts[row] < call->from.starts[row + 1])
        call->offsets[call->from.starts[row]] = 1;
}

SHARED_FUNCTION void sum_terms(const struct regrouping *call, int64_t at)
{
    const int64_t entry = call->offsets[at];
    starcg_scalar sum = number_of(0, 0);
    if (call->offsets[at + 1] == entry)
        return;
    call->to.columns[entry] = call->from.columns[at];
    for (; at < call->from.entries && call->offsets[at + 1] == entry + 1; at++) {
        const starcg_scalar term = value_at(&call->from, at);
        sum = number_of(sum.re + term.re, sum.im + term.im);
    }
    set_number(call->to.values, entry, call->to.parts, sum);
}

/* For each row, and for the end. */
SHARED_FUNCTION void move_start(const struct regrouping *call, int64_t row)
{
    call->to.starts[row] = call->offsets[call->from.starts[row]];
}

#endif
