/* Auto's reviews of its choice: before a group is solved, by what the last one took, and at checkpoints of the group's
 * first run, by CG's coefficients. A checkpoint is a count of iterations, so batches and timing play no part. The same
 * reviews renew a preconditioner that STARCG_KEEP_AUTO has kept for too long. */
#ifndef STARCG_SOLVER_AUTO_REVIEW_H
#define STARCG_SOLVER_AUTO_REVIEW_H

#include "solver/group.h"

/* May change the preconditioner, before the group's solve. */
starcg_status review_before_group(struct group *group);

/* krylov_start and krylov_iterate. If a review changes the preconditioner, the run is finished, with x up to date, and
 * a new attempt must follow. */
starcg_status run_under_review(struct group *group, bool *changed);

/* Remembers what the group's solve took. */
void note_solved_group(const struct group *group);

#endif
