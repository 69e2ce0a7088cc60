/* The predicted seconds of each preconditioner's setup and iteration, from the counted sizes of the system. No clock is
 * read, so the same input and workers always give the same choice. */
#ifndef STARCG_SOLVER_AUTO_COSTS_H
#define STARCG_SOLVER_AUTO_COSTS_H

#include "solver/solver.h"

struct costs {
    double setup;     /* infinite if auto does not use it on this device */
    double iteration; /* of CG with it, on a group of columns */
};

/* For any built-in preconditioner. The one in use is judged by what its setup has found, and Cholesky otherwise by the
 * outlook's fill, without the time to order. */
struct costs costs_of(const starcg_solver *solver, const struct precond_type *precond, int32_t columns);

/* Cholesky's for this fill. */
struct costs costs_of_factor(const starcg_solver *solver, struct fill fill, int32_t columns);

#endif
