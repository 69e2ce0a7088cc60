/* What the iterations of one right-hand side leave behind. */
#ifndef STARCG_KRYLOV_HISTORY_H
#define STARCG_KRYLOV_HISTORY_H

#include "kernel/cg_state.h"

struct coefficients {
    double alpha, beta;
};

struct history {
    double b_norm;
    int64_t count;     /* of iterations */
    int64_t abandoned; /* of those, the ones before the last attempt */
    double *residuals; /* relative to b_norm: count + 1 of them */
    struct coefficients *coefficients;
    int64_t residual_capacity, coefficient_capacity;
};

/* Begins with b'b and the first r'r. */
starcg_status history_start(struct history *history, double bb, double rr);

starcg_status history_add(struct history *history, const struct cg_record *record);

/* Notes that the next iteration starts afresh. */
void history_restart(struct history *history);

/* Notes that it starts another attempt, with this r'r. */
void history_abandon(struct history *history, double rr);

/* Whether the last `span` iterations have failed to halve the least residual; asked only at its multiples, and never
 * for 0. */
bool history_has_stalled(const struct history *history, int64_t span);

/* |r| / |b| from r'r; 0 if r is. */
double history_relative(const struct history *history, double rr);

/* The eigenvalues below `bound` of the Lanczos matrix of the iterations after `first`. */
int64_t history_eigenvalues_below(const struct history *history, int64_t first, double bound);

/* The iteration, from `first` on, with the smallest residual. */
int64_t history_best(const struct history *history, int64_t first);

/* The ratio of the extreme eigenvalues of the last attempt's Lanczos matrix; NaN without iterations. */
double history_condition(const struct history *history);

void history_free(struct history *history);

#endif
