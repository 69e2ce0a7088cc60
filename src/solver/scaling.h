/* The precision that a solve computes in, and the powers of two that keep its numbers in range. */
#ifndef STARCG_SOLVER_SCALING_H
#define STARCG_SOLVER_SCALING_H

#include "blocks/transfer.h"
#include "solver/solver.h"

/* The arithmetic for vectors of this type. */
starcg_type solver_type(const starcg_solver *solver, starcg_type type);

double solver_rtol(const starcg_solver *solver);

int64_t default_iteration_limit(const starcg_solver *solver);

/* Whether a small residual alone says too little: the diagonal spans much, or Dirichlet rows have units of their own.
 */
bool has_mixed_scales(const starcg_solver *solver);

/* Whether the stopping test has these parts beside the residual. */
bool solver_tests_scaled(const starcg_solver *solver);
bool solver_tests_error(const starcg_solver *solver);

/* The solver's matrix is scale A, with scale = +-2^-exponent and a positive diagonal around 1. */
int32_t solver_exponent(const starcg_solver *solver);
double solver_scale(const starcg_solver *solver);

/* The same for the matrix that the preconditioner is built from. */
double source_scale(const starcg_solver *solver);

/* The solver's b is the caller's times 2^-exponent. As a rule, its largest element, of this size, is then near 1. */
starcg_status choose_b_exponent(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                                double size, int32_t *exponent);

/* Refuses a diagonal that spans more than the type can hold. */
starcg_status check_range(const starcg_solver *solver, starcg_type type);

#endif
