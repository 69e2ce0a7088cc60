/* Decides, from the recomputed residual alone, whether a column is done, and else what its next run aims for. */
#ifndef STARCG_SOLVER_STOPPING_H
#define STARCG_SOLVER_STOPPING_H

#include "solver/cg.h"

struct criterion {
    double rtol, atol; /* atol in the solver's scaling */
    bool scaled_too;   /* the relative test must also hold for the residual divided by the diagonal */
    bool fixed;        /* run max_iterations with no test */
    bool single;
    int64_t max_iterations;
};

struct judge {
    struct criterion criterion;
    struct cg_goal goal;
    double b_square;
    double best[SUM_SLOTS];
    int32_t runs, idle_runs;
    starcg_outcome outcome;
};

struct judge judge_start(struct criterion criterion, const double *b_sums);

/* With the sums of b - Ax after a run, or before the first: sets `active` and either the run's goal or the outcome. */
void judge_run(struct judge *judge, const double *sums, struct cg_run *run);

#endif
