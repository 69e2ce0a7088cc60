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

/* The one that was the last to be passed or, after a failure, the first that was not. */
enum stopping_test { TEST_NONE, TEST_RESIDUAL, TEST_SCALED, TEST_ABSOLUTE, TEST_ERROR };

struct convergence_test {
    struct criterion criterion;
    struct goal goal;
    double b_square;
    double best[SUM_SCALED + 1];
    int32_t runs, idle_runs;
    int64_t run_start; /* the iterations before the last run */
    starcg_outcome outcome;
    enum stopping_test deciding;
    enum stop breakdown; /* the last one that a restart might overcome */
    bool rewound;        /* after a breakdown; the outcome is then settled */
    bool at_floor;       /* restarts have failed, and more would only bring rounding back into a refined x */
    bool rounded;        /* that breakdown was on DIRECTION_ROUNDED */
    int64_t replay;      /* the iterations that lead back to the best x */
};

double epsilon_of(const struct criterion *criterion);

/* The `rounding` of a run that takes no hint from multigrid. */
double strict_rounding(const struct criterion *criterion);

struct convergence_test convergence_start(struct criterion criterion, const double *b_sums);

/* Forgets all runs so far, and the preconditioner that they had. */
void convergence_start_over(struct convergence_test *test);

/* With the sums of b - Ax after a run, or before the first: sets `active` and either the run's goal or the outcome. */
void convergence_run(struct convergence_test *test, const double *sums, struct column_run *run);

static inline bool fails_only_scaled(const struct convergence_test *test)
{
    return test->outcome == STARCG_STAGNATED && test->deciding == TEST_SCALED;
}

/* What the matrix itself says of a direction p on which a run has stopped. */
struct evidence {
    enum {
        DIRECTION_FLAT,      /* A annuls it, to rounding */
        DIRECTION_CURVED,    /* p'Ap is positive after all */
        DIRECTION_ROUNDED,   /* it is negative, but no more than the few digits of the entries explain */
        DIRECTION_INDEFINITE /* it shows that A is so */
    } direction;
    double start; /* |A| |x| / |b| when the run began */
    bool sure;    /* that flat means singular; not so in single precision, or at a high contrast */
    bool proved;  /* that the system is inconsistent, by other means */
};

/* Whether a gap parts at most one of the run's Ritz values near zero from the rest. That tells a singular matrix from
 * an ill-conditioned one. */
bool has_gap(const struct criterion *criterion, const struct column_run *run, int64_t run_start);

/* Whether CG has found such a Ritz value, as small as rounding, without stopping on a flat direction. It has then
 * divided by that rounding. */
bool passed_through_nullspace(const struct criterion *criterion, const struct column_run *run, int64_t run_start);

/* The iteration of a run with the best x that rounding has not spoilt. */
int64_t last_sound_iteration(const struct criterion *criterion, const struct column_run *run, int64_t run_start);

/* Whether the run got the residual down to what rounding allows, before it stopped. */
bool reached_rounding(const struct convergence_test *test, const struct evidence *evidence,
                      const struct column_run *run);

/* After a run that stopped on a flat direction, or on p'Ap < 0. x may have grown without bound, so the caller must put
 * it back to where the run began; the next run then leads to the best x, and is the last. */
void convergence_breakdown(struct convergence_test *test, const struct evidence *evidence, struct column_run *run);

/* For the outcome STARCG_BREAKDOWN. */
const char *describe_breakdown(enum stop stop);

#endif
