/* The end of a group: each column's outcome, and the x that the caller gets. */
#ifndef STARCG_SOLVER_VERDICT_H
#define STARCG_SOLVER_VERDICT_H

#include "solver/group.h"

/* Once no column is active: fills the results, and stores x. */
starcg_status conclude_group(struct group *group);

#endif
