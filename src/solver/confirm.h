/* b - Ax with the caller's own matrix and vectors. A single-precision solve is judged by this, because its
 * own residual is that of a rounded system, computed with errors near the tolerance. So is one with Dirichlet rows,
 * whose b is rounded. All results are in the solver's scaling. */
#ifndef STARCG_SOLVER_CONFIRM_H
#define STARCG_SOLVER_CONFIRM_H

#include "blocks/transfer.h"
#include "solver/solver.h"

/* Sets the plain and the scaled sum, from products in double. */
starcg_status confirm_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                               const struct caller_vector *x, double *sums);

/* Of r, of r over the diagonal, and of r over the holds. */
struct residual_squares {
    double plain, scaled, held;
};

/* From products in twice the precision of a double. r has doubles, complex if the type is, and zero in Dirichlet rows.
 */
starcg_status exact_residual(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                             const struct caller_vector *x, void *r, struct residual_squares *squares);

#endif
