/* Iterative refinement (Wilkinson, 1963), for a solve whose error is in doubt. It takes b - Ax in twice the working
 * precision, and solves for the correction until even the softest mode is resolved. The correction is then the error of
 * x. A large one is added, and the new x is tested again. */
#ifndef STARCG_SOLVER_REFINEMENT_H
#define STARCG_SOLVER_REFINEMENT_H

#include "solver/group.h"

/* One round, once no column is active. The columns whose x has changed become active, and `corrected` says whether any
 * has. */
starcg_status refine_doubtful_columns(struct group *group, bool *corrected);

#endif
