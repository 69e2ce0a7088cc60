/* The one scalar recurrence that flexible CG adds to those of cg.h; flexible_cg.c has the listing. */
#ifndef STARCG_KRYLOV_FLEXIBLE_CG_H
#define STARCG_KRYLOV_FLEXIBLE_CG_H

#include "krylov/cg.h"

enum { FLEXIBLE_CG_QZ = SUM_SECOND };

#define FLEXIBLE_CG_RECURRENCES(X) X(cg, flexible_cg_beta)

/* beta = -q'z / p'q makes the next p conjugate to the last. The record keeps CG's beta, which is the same for a fixed
 * M, and is positive for any. */
SHARED_FUNCTION void flexible_cg_beta(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    const double beta = -cg->alpha * sums[FLEXIBLE_CG_QZ] / cg->rz;
    cg_beta(progress, cg, sums);
    if (progress->stop == STOP_NONE)
        cg->beta = beta;
}

#endif
