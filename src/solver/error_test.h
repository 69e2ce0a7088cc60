/* The test on the error in x. A small residual does not show that the soft modes are right, so CG's records are turned
 * into an estimate, and the run goes on until that is small too. Where rounding may hide more, refinement.h measures
 * the error instead. docs/stopping.md has the rules. */
#ifndef STARCG_SOLVER_ERROR_TEST_H
#define STARCG_SOLVER_ERROR_TEST_H

#include "krylov/pause.h"

/* From this contrast on, the estimate is often a hundred times too large or too small. */
static const double HIGH_CONTRAST = 1e5;

/* Errors are relative, in the 2-norm. */
struct error_test {
    double target;          /* 0 if the test is off */
    double epsilon;         /* of the arithmetic */
    double contrast;        /* of the matrix, as in sparse/holds.h */
    double unscaled_weight; /* 1 / the least diagonal entry, if the diagonal is not wide; else 0 */

    double estimate;  /* NaN while there is none */
    double at_most;   /* the estimate if all of the residual lay in the softest mode that CG has found */
    double hidden;    /* the error that weakly held rows might hide; NaN while that is unknown */
    double condition; /* of the preconditioned matrix, as far as the first run saw it */
    double growth;    /* |x| / |b| */
    bool suspect;     /* the matrix has shown itself to be nearly singular, and no measurement has cleared x */
    bool misled;      /* the residual test alone would have passed a wrong x */
    bool decided;     /* the solve went on, or failed, for this test's sake */

    int32_t corrections; /* that refinement has added to x */
    bool measured;       /* by refinement, so the estimate is final */
    bool cut_short;      /* the limit on the iterations ended a refinement */
};

double error_target(double rtol, double epsilon);

/* Keeps the first four members, and forgets what it knew of x. */
void error_test_start(struct error_test *test);

/* Whether the last iteration cut the residual so sharply that the estimate needs M r. */
bool needs_preconditioned_norm(const struct history *history);

/* Estimates the error of a paused run that has met its goal. */
void estimate_error(struct error_test *test, const struct history *history, const struct paused_norms *norms);

/* After that: says whether the run should go on, and then lowers its goal. It began after `run_start` iterations. */
bool aim_lower(struct error_test *test, int64_t run_start, struct column_run *run);

/* Whether what is known so far fails to show that the error is within the target. */
bool error_in_doubt(const struct error_test *test);

/* Whether the estimate passes, but may well be far off. */
bool estimate_is_weak(const struct error_test *test);

/* The estimate, with the error that rounding must have left; NaN if there is none. It takes the last relative residual
 * of the recurrence, and the recomputed one. */
double reported_error(const struct error_test *test, double recurrence, double recomputed);

#endif
