/* How many columns and iterations go into one batch, and how its steps become tasks. */
#ifndef STARCG_SOLVER_BATCHING_H
#define STARCG_SOLVER_BATCHING_H

#include "solver/solver.h"

/* The columns are solved in groups of equal size. */
int32_t group_size(const starcg_solver *solver, int64_t columns);

/* The most that the options and the operations allow. */
enum batching allowed_batching(const starcg_solver *solver);

/* For a solver whose blocks are placed, and a group of so many columns. */
int32_t choose_batch_length(const starcg_solver *solver, int32_t columns);

#endif
