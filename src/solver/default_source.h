/* The preconditioning matrix that a matrix-free matrix may offer, for when the user gives none. It is assembled only
 * for a preconditioner that needs entries, and lasts as long as the setup. */
#ifndef STARCG_SOLVER_DEFAULT_SOURCE_H
#define STARCG_SOLVER_DEFAULT_SOURCE_H

#include "solver/solver.h"

/* Whether there is one to be had, and the solver has no other. */
bool offers_default_source(const starcg_solver *solver);

/* Makes it the solver's preconditioning matrix. After a failure the solver has none. */
starcg_status adopt_default_source(starcg_solver *solver);

/* Leaves a user's preconditioning matrix alone. */
void drop_default_source(starcg_solver *solver);

#endif
