/* The copies of x that a group keeps, so that it can go back to them. */
#ifndef STARCG_SOLVER_ITERATES_H
#define STARCG_SOLVER_ITERATES_H

#include "solver/group.h"

/* Writes x to the caller's vectors, and sets `in_range`. */
starcg_status store_x(struct group *group);

/* The same during a run, with the steps that x still lacks. The context is the group. */
starcg_status store_iterate(void *context, const struct scalars *scalars);

/* Copies x to one of the setup's vectors, which is made when it is first needed, and sets *copy to that. */
starcg_status copy_x(struct setup *setup, block_vector *vector, block_vector *copy);

/* Sets a column of x to that of a copy; NULL stands for zero. */
void rewind_column(const struct group *group, int32_t i, block_vector to);

/* For a column that has just been tested, with this r'r. If it goes on, its x is noted if that is the best so far. If
 * it has failed with a worse one, x and r'r go back to the best. CG is left alone, since its error never grows. */
starcg_status keep_best_x(struct group *group, int32_t i, bool x_is_zero, double *rr);

#endif
