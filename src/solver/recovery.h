/* What a group does when a run goes wrong: it puts x back, lets Jacobi take over, or changes the method. */
#ifndef STARCG_SOLVER_RECOVERY_H
#define STARCG_SOLVER_RECOVERY_H

#include "solver/group.h"

/* A lower bound on the norm of the preconditioned matrix; 0 if none is known. */
double known_norm(const struct group *group);

/* Deals with the last run's breakdowns, and gives the sums of b - Ax afterwards. */
starcg_status recover_from_run(struct group *group, double (*sums)[SUM_SLOTS]);

/* After auto has changed the preconditioner: begins a new attempt from the x so far, and gives the sums of b - Ax. */
starcg_status go_on_after_change(struct group *group, double (*sums)[SUM_SLOTS]);

/* Makes failed columns active again, if Jacobi or another method can take them over, and then gives new sums. */
starcg_status revive_columns(struct group *group, double (*sums)[SUM_SLOTS], bool *revived);

#endif
