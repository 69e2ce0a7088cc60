/* What the preconditioner `auto` stands for, and its fall back on Jacobi. */
#ifndef STARCG_SOLVER_AUTOMATIC_H
#define STARCG_SOLVER_AUTOMATIC_H

#include "solver/solver.h"

/* Sets the setup's kind and reason, once the blocks are placed. */
starcg_status choose_preconditioner(starcg_solver *solver, int32_t columns);

/* Sets the setup's description: the choice and, if it is `built`, how. */
void describe_preconditioner(starcg_solver *solver, bool built);

/* The iterations in which the residual must halve, if Jacobi can still take over; else 0. */
int64_t patience_of(const starcg_solver *solver);

/* Has CG use the setup's preconditioner. */
void use_preconditioner(starcg_solver *solver);

/* Has it use Jacobi instead for the rest of the solve, and leaves a warning that the other one `failed` in this way. */
starcg_status fall_back(starcg_solver *solver, const char *failed);

#endif
