/* What a solve will cost in time and memory, before it is set up. */
#ifndef STARCG_SOLVER_ESTIMATE_H
#define STARCG_SOLVER_ESTIMATE_H

#include "solver/solver.h"

/* Of a solve with Jacobi. It is rough, and serves only to choose a device and an ordering. */
double likely_iterations(const starcg_solver *solver);

/* `matrix` is the solver's, in the order that it is solved in. */
starcg_status cost_model_of(const starcg_solver *solver, const starcg_matrix *matrix, starcg_type type, int64_t columns,
                            struct cost_model *cost);

/* The bytes of an iteration by the method's own count, for a stored matrix that is set up and a pointwise
 * preconditioner. It serves where no iteration has run whose steps could be counted. */
double foreseen_traffic(const starcg_solver *solver);

/* About the bytes that the preconditioner would hold on a device, with the preconditioning matrix if it needs that. */
double precond_memory(const starcg_solver *solver, const struct precond_type *precond, int32_t columns);

/* Whether the packed blocks, with so many columns of the vectors that one task uses, fit their workers. */
starcg_status check_blocks(const starcg_solver *solver, int32_t columns);

/* For what the host is sure to fill. */
starcg_status check_host_memory(const starcg_solver *solver, int32_t columns, double packed_bytes);

/* Whether a solver that is set up also has room for a method that would take over from its own. */
starcg_status check_successor(const starcg_solver *solver, const struct krylov_method *successor);

#endif
