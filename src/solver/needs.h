/* What the matrix, the options and the user's operations make a solve need. */
#ifndef STARCG_SOLVER_NEEDS_H
#define STARCG_SOLVER_NEEDS_H

#include "solver/solver.h"

/* The arithmetic for vectors of this type. */
starcg_type solver_type(const starcg_solver *solver, starcg_type type);

/* Whether a small residual alone says too little: the diagonal spans much, or Dirichlet rows have units of their own.
 */
bool solver_tests_scaled(const starcg_solver *solver);

double solver_rtol(const starcg_solver *solver);

/* The solver's matrix is scale A, with scale = +-2^-exponent and a positive diagonal around 1. */
int32_t solver_exponent(const starcg_solver *solver);
double solver_scale(const starcg_solver *solver);

/* The user's operator, or NULL. */
const struct operation *multiplier_of(const starcg_solver *solver);

bool has_operations(const starcg_solver *solver);

/* The preconditioner before the device is known: auto stands for Jacobi, or for none without a diagonal. */
enum precond_choice asked_kind(const starcg_solver *solver);

starcg_status geometry_of(const starcg_solver *solver, struct geometry *geometry);

/* Of the inverse diagonal. Jacobi has no use for one that is constant, which would change only the rounding. */
bool needs_inverse_diagonal(const starcg_solver *solver);

enum batching batching_of(const starcg_solver *solver);

/* The columns are solved in groups of equal size. */
int32_t group_size(const starcg_solver *solver, int64_t columns);

/* What the cuts must be multiples of to suit every operation. */
int64_t row_multiple(const starcg_solver *solver);

/* Refuses a solve that the ranks do not all ask for alike. */
starcg_status check_same_call(const starcg_solver *solver, const struct system *system);

/* Ranks keep their rows, so auto does too if the bits are to be the same as theirs. */
enum reorder_choice reorder_of(const starcg_solver *solver);

/* Refuses a type or options that the system or the operations cannot take. */
starcg_status check_fit(const starcg_solver *solver, starcg_type type);

/* `matrix` is the solver's, in the order that it is solved in. */
starcg_status cost_model_of(const starcg_solver *solver, const starcg_matrix *matrix, starcg_type type, int64_t columns,
                            struct cost_model *cost);

/* Whether the packed blocks, with so many columns of the vectors that one task uses, fit their workers. */
starcg_status check_blocks(const starcg_solver *solver, int32_t columns);

/* For what the host is sure to fill. */
starcg_status check_host_memory(const starcg_solver *solver, int32_t columns, double packed_bytes);

#endif
