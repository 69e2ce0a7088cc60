/* The linear operators of a setup: A, the preconditioner, and the matrix that this is built from. */
#ifndef STARCG_SOLVER_OPERATORS_H
#define STARCG_SOLVER_OPERATORS_H

#include "solver/solver.h"

/* A reference to the matrix in the solver's numbering. */
starcg_status order_matrix(const struct ordering *ordering, starcg_matrix *matrix, starcg_matrix **ordered);

/* Builds all that depends on the matrix's values, except what has been kept. `ordered` is the solver's matrix, or a
 * renumbered copy, whose entries are lost. The runtime must be entered, here and below. */
starcg_status operators_setup(starcg_solver *solver, starcg_matrix *ordered);

/* Makes their work vectors, and has the Krylov method use the setup's own preconditioner. */
starcg_status operators_reserve(struct setup *setup, int32_t columns);

/* Prepares for another operators_setup. */
void operators_update(starcg_solver *solver, starcg_keep keep);

/* For a built-in matrix-free matrix that differs from the last one only in its diagonal. Renews what depends on that.
 */
starcg_status operators_renew_diagonal(starcg_solver *solver, starcg_keep keep);

/* Before a solve: gives the method the weights of the solver's holds, if it has any. */
starcg_status operators_weigh_holds(starcg_solver *solver);

void operators_free(struct setup *setup);

/* Between runs: puts another built-in preconditioner in place of the setup's. On failure, that one stays. */
starcg_status operators_move(starcg_solver *solver, const struct precond_type *precond);

/* Between runs: builds a preconditioner that was kept from the present values. */
starcg_status operators_renew_preconditioner(starcg_solver *solver);

/* Writes the setup's description, from auto's account and the preconditioner's own note. */
void describe_preconditioner(struct setup *setup);

/* The iterations to submit at a time, with the setup's preconditioner. */
int32_t batch_length_of(const starcg_solver *solver, int32_t columns);

/* Undoes a fall back. */
void use_preconditioner(struct setup *setup);

/* Has the method use Jacobi for the rest of the solve, and leaves a warning that the other one `failed` in this way. */
starcg_status fall_back(starcg_solver *solver, const char *failed);

#endif
