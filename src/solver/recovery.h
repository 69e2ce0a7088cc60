/* What a group does when a run goes wrong: it puts x back, lets Jacobi take over, or changes the method. */
#ifndef STARCG_SOLVER_RECOVERY_H
#define STARCG_SOLVER_RECOVERY_H

#include "solver/group.h"

/* Copies x to one of the setup's vectors, which is made when it is first needed, and sets *copy to that. */
starcg_status copy_x(struct setup *setup, block_vector *vector, block_vector *copy);

/* A lower bound on the norm of the preconditioned matrix; 0 if none is known. */
double known_norm(const struct group *group);

/* Deals with the last run's breakdowns, and gives the sums of b - Ax afterwards. */
starcg_status recover_from_run(struct group *group, double (*sums)[SUM_SLOTS]);

/* Makes failed columns active again, if Jacobi or another method can take them over, and then gives new sums. */
starcg_status revive_columns(struct group *group, double (*sums)[SUM_SLOTS], bool *revived);

/* For a column that has just been tested, with this r'r. If it goes on, its x is noted if that is the best so far. If
 * it has failed with a worse one, x and r'r go back to the best. CG is left alone, since its error never grows. */
starcg_status keep_best_x(struct group *group, int32_t i, bool x_is_zero, double *rr);

#endif
