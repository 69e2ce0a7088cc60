/* The preconditioner that auto starts with, and when it gives up on one. */
#ifndef STARCG_SOLVER_AUTO_START_H
#define STARCG_SOLVER_AUTO_START_H

#include "solver/solver.h"

/* Sets the setup's preconditioner for a first call with so many columns, once the blocks are placed. */
starcg_status choose_preconditioner(starcg_solver *solver, int64_t columns);

/* The iterations in which the residual must halve, if Jacobi can take over; else 0. */
int64_t patience_of(const starcg_solver *solver);

#endif
