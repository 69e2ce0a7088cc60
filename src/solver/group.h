/* The columns that are solved together: runs of the method and checks of b - Ax take turns, until each column has its
 * outcome. */
#ifndef STARCG_SOLVER_GROUP_H
#define STARCG_SOLVER_GROUP_H

#include "blocks/transfer.h"
#include "solver/error_test.h"
#include "solver/solver.h"

/* The columns past `count` are zero. */
struct group {
    starcg_solver *solver;
    starcg_type type;
    const struct krylov_method *method;
    int32_t count;
    struct column_result *results;
    struct monitor *monitor;
    struct caller_vector b[MAX_COLUMNS], guess[MAX_COLUMNS], x[MAX_COLUMNS];

    struct convergence_test tests[MAX_COLUMNS];
    struct error_test errors[MAX_COLUMNS];
    struct column_run runs[MAX_COLUMNS];
    bool in_range[MAX_COLUMNS];
    double guess_residuals[MAX_COLUMNS]; /* relative */

    /* Copies of x before the solve and before this run, or NULL for zero. */
    block_vector first_x, start_x;
    bool correcting[MAX_COLUMNS]; /* x holds a correction to start_x */

    /* Where x began in this attempt, once the preconditioner has changed: where the last attempt ended, or at the guess
     * again. */
    enum { ORIGIN_OWN, ORIGIN_INHERITED, ORIGIN_GUESS } origins[MAX_COLUMNS];

    /* For a method whose residual may end worse than it began: the best x that a run has started from. */
    struct kept_x {
        bool known, is_zero;
        double rr;
    } best[MAX_COLUMNS];
};

/* Given the members above the tests. */
starcg_status solve_group(struct group *group, bool guessed);

#endif
