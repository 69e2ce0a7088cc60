/* Decides, from the recomputed residual alone, whether a column is done, and else what its next run aims for. */
#ifndef STARCG_SOLVER_CONVERGENCE_TEST_H
#define STARCG_SOLVER_CONVERGENCE_TEST_H

#include "krylov/run.h"

struct criterion {
    double rtol, atol; /* atol in the solver's scaling */
    bool scaled_too;   /* the relative test must also hold for the residual divided by the diagonal */
    bool fixed;        /* run max_iterations with no test */
    bool single;
    bool balanced; /* the preconditioned matrix is free of the scale of its rows, so a tiny eigenvalue means singular */
    bool singular; /* multigrid has found that, and magnifies the rounding along the null space */
    int64_t max_iterations;
};

struct convergence_test {
    struct criterion criterion;
    struct goal goal;
    double b_square;
    double best[SUM_SCALED + 1];
    int32_t runs, idle_runs;
    int64_t run_start; /* the iterations before the last run */
    starcg_outcome outcome;
    enum stop breakdown; /* the last one that a restart might overcome */
    bool rewound;        /* after a breakdown; the outcome is then settled */
    int64_t replay;      /* the iterations that lead back to the best x */
};

struct convergence_test convergence_start(struct criterion criterion, const double *b_sums);

/* Forgets all runs so far, and the preconditioner that they had. */
void convergence_start_over(struct convergence_test *test);

/* With the sums of b - Ax after a run, or before the first: sets `active` and either the run's goal or the outcome. */
void convergence_run(struct convergence_test *test, const double *sums, struct column_run *run);

/* What is known of a flat direction p, in shares of the matrix's norm. */
struct flat {
    double slope; /* |Ap| / |p| */
    double start; /* |x| / |b| when the run began */
    bool sure;    /* that the matrix is as singular as it seems; not so if it was rounded to single precision */
};

/* After a run that stopped on a flat direction, which `flat` then describes, or on p'Ap < 0. x may have grown without
 * bound, so the caller must put it back to where the run began; the next run then leads to the best x, and is the last.
 */
void convergence_breakdown(struct convergence_test *test, struct flat flat, struct column_run *run);

/* For the outcome STARCG_BREAKDOWN. */
const char *describe_breakdown(enum stop stop);

#endif
