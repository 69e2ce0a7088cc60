/* Why a run stopped on a direction p without positive curvature. The method sees p through the preconditioner, which
 * may be at fault itself, so the evidence is taken from the matrix alone. */
#ifndef STARCG_SOLVER_DIAGNOSIS_H
#define STARCG_SOLVER_DIAGNOSIS_H

#include "solver/group.h"

/* From this contrast on, a weakly held part can be as flat as a floating one. */
static const double FLAT_CONTRAST = 1e10;

struct singularity {
    double rounding; /* of the entries, as in sparse/curvature.h */
    bool floats;     /* some part does, within that */
};

/* For a stored matrix. */
starcg_status find_singularity(const struct group *group, int32_t i, struct singularity *singularity);

/* Whether b has a net load on a floating part, and so much that no x can pass the residual test. */
starcg_status proves_inconsistent(const struct group *group, int32_t i, bool *proved);

/* Whether the column's first work vector has no more curvature than the rounding of the entries gives a null vector. */
starcg_status is_null_direction(const struct group *group, int32_t i, bool *is_null);

/* For a column whose run has just stopped so. */
starcg_status examine_direction(struct group *group, int32_t i, struct evidence *evidence);

#endif
