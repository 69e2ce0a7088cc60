/* Whether a solver renumbers its rows. */
#ifndef STARCG_SOLVER_REORDERING_H
#define STARCG_SOLVER_REORDERING_H

#include "solver/solver.h"

/* Sets the setup's ordering, for a solve of so many columns. The setup has its type, preconditioner and geometry. */
starcg_status choose_ordering(starcg_solver *solver, int64_t columns);

#endif
