/* The one scalar recurrence that single-reduction CG adds to those of cg.h; single_reduction.c has the listing. */
#ifndef STARCG_KRYLOV_SINGLE_REDUCTION_H
#define STARCG_KRYLOV_SINGLE_REDUCTION_H

#include "krylov/cg.h"

enum { SINGLE_REDUCTION_ZW = SUM_SECOND };

#define SINGLE_REDUCTION_RECURRENCES(X) X(cg, single_reduction_alpha)

/* The next p'Ap is z'Az - beta r'z / alpha, so it is known before p is. */
SHARED_FUNCTION void single_reduction_alpha(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    const double along_last = cg->alpha != 0 ? cg->beta * cg->rz / cg->alpha : 0;
    set_stop(progress, cg_set_alpha(progress, cg, sums[SINGLE_REDUCTION_ZW] - along_last), PHASE_OWING);
}

#endif
