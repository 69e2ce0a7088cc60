/* b - Ax on the host, in double and with the caller's own matrix and vectors. A single-precision solve is judged by
 * this, because its own residual is that of a rounded system, computed with errors near the tolerance. So is
 * one with Dirichlet rows, whose b is rounded. */
#ifndef STARCG_SOLVER_CONFIRM_H
#define STARCG_SOLVER_CONFIRM_H

#include "blocks/transfer.h"
#include "solver/solver.h"

/* Sets the plain and the scaled sum, in the solver's scaling. */
starcg_status confirm_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                               const struct caller_vector *x, double *sums);

#endif
