/* What a preconditioner keeps when the matrix changes, and the meaning of STARCG_KEEP_AUTO. */
#ifndef STARCG_SOLVER_AUTO_KEEP_H
#define STARCG_SOLVER_AUTO_KEEP_H

#include "solver/solver.h"

/* For a solver with a setup: replaces STARCG_KEEP_AUTO by what it stands for now, notes what is kept, and forgets what
 * a new pattern invalidates. */
starcg_status settle_keep(starcg_solver *solver, bool new_pattern, starcg_keep *keep);

#endif
