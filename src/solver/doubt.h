/* Which columns have their error measured by refinement.h, once no column is active. */
#ifndef STARCG_SOLVER_DOUBT_H
#define STARCG_SOLVER_DOUBT_H

#include "solver/group.h"

/* Whether another solve costs next to nothing. */
bool is_small(const starcg_solver *solver);

/* By what is known without a pass over the matrix. */
bool may_need_measuring(const struct group *group, int32_t i);

/* Once the error that weak holds may hide is known, and whether a part floats. */
bool needs_measuring(const struct group *group, int32_t i, bool floats);

#endif
