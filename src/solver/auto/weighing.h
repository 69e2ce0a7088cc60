/* Auto's one decision: whether a stronger preconditioner would finish the work ahead sooner than the present one. It
 * only ever moves up the list jacobi, chebyshev, ic, amg, cholesky, so each is set up at most once. */
#ifndef STARCG_SOLVER_AUTO_WEIGHING_H
#define STARCG_SOLVER_AUTO_WEIGHING_H

#include "solver/solver.h"

/* The work ahead, in iterations with the setup's preconditioner. */
struct prospect {
    int32_t columns;     /* of a group */
    double remaining;    /* in this solve */
    double whole;        /* in a solve from its start */
    double later_solves; /* of groups */
};

struct verdict {
    const struct precond_type *best;
    double gain; /* the present one's seconds over the best one's */
};

/* A preconditioner that may be built again, since it was kept over new values, is a candidate too; it is then the best
 * with a gain above 1. StarPU's workers must have no tasks. */
struct verdict weigh(starcg_solver *solver, const struct prospect *prospect);

/* The fewest seconds in which a candidate might be set up and solve once; infinite if there is none. */
double least_rival_seconds(const starcg_solver *solver, int32_t columns);

/* The groups that are expected after the one in hand, when its call has so many columns left after it. */
double later_solves(const starcg_solver *solver, int32_t columns, int64_t columns_left);

/* Keeps auto from trying this one again. */
void exclude(starcg_solver *solver, const struct precond_type *precond);

/* Adds a clause to the account of what was tried. */
void add_to_account(starcg_solver *solver, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
