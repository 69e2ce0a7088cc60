/* What the iterations of one right-hand side leave behind. */
#ifndef STARCG_KRYLOV_HISTORY_H
#define STARCG_KRYLOV_HISTORY_H

#include "kernel/scalars.h"

/* What a method's records have beside r'r. */
enum record_kind {
    RECORDS_NOTHING,
    RECORDS_LANCZOS,   /* CG's alpha and beta */
    RECORDS_CONDITION, /* as alpha, a lower bound on the condition number */
};

struct coefficients {
    double alpha, beta;
    double rz;     /* for RECORDS_LANCZOS: r'z before the iteration, over that at the start of its run */
    double length; /* and p'(M^-1)p / r'z */
};

struct history {
    enum record_kind kind; /* in the last attempt */
    double b_norm;
    int64_t count;     /* of iterations */
    int64_t abandoned; /* of those, the ones before the last attempt */
    double *residuals; /* relative to b_norm: count + 1 of them */
    struct coefficients *coefficients;
    int64_t residual_capacity, coefficient_capacity;
};

/* Begins with b'b and the first r'r. */
starcg_status history_start(struct history *history, enum record_kind kind, double bb, double rr);

starcg_status history_add(struct history *history, const struct iteration_record *record);

/* For a run that has resumed: its last record was made before beta was known. */
void history_set_last_beta(struct history *history, double beta);

/* Notes that the next iteration starts afresh. */
void history_restart(struct history *history);

/* Notes that it starts another attempt, with this r'r. */
void history_abandon(struct history *history, enum record_kind kind, double rr);

/* Whether the last `span` iterations have made no progress; asked only at its multiples within an attempt, and never
 * for 0. */
bool history_has_stalled(const struct history *history, int64_t span);

/* |r| / |b| from r'r; 0 if r is. */
double history_relative(const struct history *history, double rr);

/* The eigenvalues below `bound` of the Lanczos matrix of the iterations after `first`, up to `last`. */
int64_t history_eigenvalues_below(const struct history *history, int64_t first, int64_t last, double bound);

/* The last iteration at which that matrix had none. */
int64_t history_last_above(const struct history *history, int64_t first, double bound);

/* The iteration, from `first` to `last`, with the smallest residual. */
int64_t history_best(const struct history *history, int64_t first, int64_t last);

/* For RECORDS_CONDITION: the last iteration, from `first` on, before the bound on the condition number passed `most`.
 */
int64_t history_last_below(const struct history *history, int64_t first, double most);

/* For RECORDS_LANCZOS: the largest ratio of the error to the preconditioned residual that the last iterations showed.
 */
double history_amplification(const struct history *history);

/* For RECORDS_LANCZOS: the smallest Ritz value of the last attempt. */
double history_least_eigenvalue(const struct history *history);

/* An estimate from the last attempt's records; NaN if they allow none. */
double history_condition(const struct history *history);

/* For RECORDS_LANCZOS, and a run of two or more iterations since `first`: the fall of the residual's logarithm to
 * expect in each further one. It tends to be too high until the run has found the least eigenvalue. */
double history_rate(const struct history *history, int64_t first);

void history_free(struct history *history);

#endif
