/* CG's arithmetic, as steps that are added to the plan. Nothing here waits. */
#ifndef STARCG_KRYLOV_ITERATION_H
#define STARCG_KRYLOV_ITERATION_H

#include "krylov/cg.h"

void add_zero(const struct cg *cg, block_vector v);
void add_copy(const struct cg *cg, block_vector from, block_vector to);

/* q = A x. */
void add_product_with_x(const struct cg *cg);

/* These two leave their sums in the states: those of r = b - alpha q, and v'v. */
void add_residual(const struct cg *cg);
void add_square(const struct cg *cg, block_vector v);

/* What comes before the first iteration, given r and its sums. */
void add_opening(const struct cg *cg, enum method_choice method);

void add_iteration(const struct cg *cg, enum method_choice method);

/* x gets its step along p at the start of the next iteration, when p is read anyway. This gives it the last one, in the
 * columns that are in this phase. */
void add_last_step(const struct cg *cg, enum cg_phase phase);

#endif
