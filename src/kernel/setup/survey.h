/* A pass that measures the properties by which a coarsening is chosen. */
#ifndef STARCG_KERNEL_SETUP_SURVEY_H
#define STARCG_KERNEL_SETUP_SURVEY_H

#include "kernel/setup/spectrum.h"

/* Values are read in about one row of this many. */
enum { SURVEY_STRIDE = 8 };

/* Each array has a term for each row, which the caller sums. */
struct row_survey {
    struct strength strength;
    int64_t key_shift; /* added to a row's local index to give its global one */
    int64_t hub_length, dense_length;
    double *hub_entries;         /* the row's length, if that lies between those two */
    double *positive, *negative; /* the shares of each sign in a sampled row's off-diagonal strengths */
};

SHARED_FUNCTION void survey_row(const struct row_survey *call, int64_t row)
{
    const struct rows *const a = &call->strength.a;
    const int64_t length = a->starts[row + 1] - a->starts[row];
    const bool sampled = scrambled(row + call->key_shift) % SURVEY_STRIDE == 0 && call->strength.strongest[row] > 0;
    double positive = 0, all = 0;
    for (int64_t at = a->starts[row]; sampled && at < a->starts[row + 1]; at++) {
        const double value = a->columns[at] != row ? value_at(a, at).re * call->strength.roots[a->columns[at]] : 0;
        positive += value > 0 ? value : 0;
        all += fabs(value);
    }
    call->hub_entries[row] = length > call->hub_length && length < call->dense_length ? (double)length : 0;
    call->positive[row] = all > 0 ? positive / all : 0;
    call->negative[row] = all > 0 ? 1 - positive / all : 0;
}

#endif
