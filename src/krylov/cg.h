/* The scalar recurrences of conjugate gradients; cg.c has the listing. The records are alpha and beta. */
#ifndef STARCG_KRYLOV_CG_H
#define STARCG_KRYLOV_CG_H

#include "kernel/scalars.h"

struct cg_scalars {
    double alpha, beta, rz;
    double owed;   /* the step along p that x has yet to take */
    double length; /* p'(M^-1)p / r'z, for the Rayleigh quotient of p */
};

enum { CG_RZ = SUM_FIRST, CG_PQ = SUM_SECOND };

#define CG_RECURRENCES(X) X(cg, cg_start) X(cg, cg_alpha) X(cg, cg_test) X(cg, cg_beta)

SHARED_FUNCTION enum stop cg_check_rz(double rz)
{
    return !is_finite(rz) ? STOP_NOT_FINITE : rz <= 0 ? STOP_PRECONDITIONER : STOP_NONE;
}

SHARED_FUNCTION void cg_start(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    cg->rz = sums[CG_RZ];
    cg->length = 1;
    set_stop(progress, cg_check_rz(cg->rz), PHASE_SETTLED);
}

/* alpha = r'z / p'Ap. p is flat if its Rayleigh quotient is rounding against the largest so far; with badly scaled
 * rows, only if the quotient is not positive either. */
SHARED_FUNCTION enum stop cg_set_alpha(struct progress *progress, struct cg_scalars *cg, double curvature)
{
    if (!is_finite(curvature))
        return STOP_NOT_FINITE;
    const double pivot = curvature / cg->rz;
    const double rounding = progress->rounding < 0 && curvature <= 0 ? -progress->rounding : progress->rounding;
    progress->top = pivot > progress->top ? pivot : progress->top;
    if (rounding > 0 && fabs(pivot) <= rounding * progress->top * cg->length)
        return STOP_FLAT;
    if (curvature <= 0)
        return STOP_CURVATURE;
    cg->alpha = cg->rz / curvature;
    return is_finite(cg->alpha) ? STOP_NONE : STOP_NOT_FINITE;
}

SHARED_FUNCTION void cg_alpha(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    set_stop(progress, cg_set_alpha(progress, cg, sums[CG_PQ]), PHASE_SETTLED);
}

SHARED_FUNCTION void cg_test(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    progress->last.alpha = cg->owed = cg->alpha;
    progress->last.beta = cg->beta = 0;
    progress->magnitude = sums[SUM_RESIDUAL];
    set_stop(progress, count_iteration(progress, sums), PHASE_OWING);
}

/* beta = r'z / previous r'z. */
SHARED_FUNCTION void cg_beta(struct progress *progress, struct cg_scalars *cg, const double *sums)
{
    const double beta = sums[CG_RZ] / cg->rz;
    set_stop(progress, is_finite(beta) ? cg_check_rz(sums[CG_RZ]) : STOP_NOT_FINITE, PHASE_OWING);
    if (progress->stop != STOP_NONE)
        return;
    progress->last.beta = cg->beta = beta;
    cg->rz = sums[CG_RZ];
    cg->length = 1 + beta * cg->length;
}

#endif
