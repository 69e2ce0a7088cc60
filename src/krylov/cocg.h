/* The scalar recurrences of COCG; cocg.c has the listing. */
#ifndef STARCG_KRYLOV_COCG_H
#define STARCG_KRYLOV_COCG_H

#include "kernel/complex.h"

struct cocg_scalars {
    starcg_scalar alpha, beta, rho;
    starcg_scalar owed; /* the step along p that x has yet to take */
    double first_rr;
};

/* The first is complex. The second is r'z with r conjugated, which shows at the start whether rho has cancelled. */
enum { COCG_PRODUCT = SUM_FIRST, COCG_SIZE = SUM_RESIDUAL };

#define COCG_RECURRENCES(X) X(cocg, cocg_start) X(cocg, cocg_alpha) X(cocg, cocg_test) X(cocg, cocg_beta)

SHARED_FUNCTION void cocg_start(struct progress *progress, struct cocg_scalars *s, const double *sums)
{
    s->rho = complex_sum(sums, COCG_PRODUCT);
    s->first_rr = progress->magnitude;
    const double size = complex_size(s->rho), rounding = fabs(progress->rounding * sums[COCG_SIZE]);
    set_stop(progress, !is_finite(size) ? STOP_NOT_FINITE : size <= rounding ? STOP_LANCZOS : STOP_NONE, PHASE_SETTLED);
}

/* alpha = rho / p^T q. */
SHARED_FUNCTION void cocg_alpha(struct progress *progress, struct cocg_scalars *s, const double *sums)
{
    const starcg_scalar pq = complex_sum(sums, COCG_PRODUCT), alpha = complex_quotient(s->rho, pq);
    set_stop(progress,
             !is_finite(complex_size(pq))      ? STOP_NOT_FINITE
             : !is_finite(complex_size(alpha)) ? STOP_PIVOT
                                               : STOP_NONE,
             PHASE_SETTLED);
    if (progress->stop == STOP_NONE)
        s->alpha = alpha;
}

SHARED_FUNCTION void cocg_test(struct progress *progress, struct cocg_scalars *s, const double *sums)
{
    const enum stop stop = count_iteration(progress, sums);
    s->owed = s->alpha;
    progress->magnitude = sums[SUM_RESIDUAL];
    set_stop(progress, stop == STOP_NONE && has_diverged(progress, s->first_rr) ? STOP_DIVERGED : stop, PHASE_OWING);
}

/* beta = rho / previous rho. */
SHARED_FUNCTION void cocg_beta(struct progress *progress, struct cocg_scalars *s, const double *sums)
{
    const starcg_scalar rho = complex_sum(sums, COCG_PRODUCT), beta = complex_quotient(rho, s->rho);
    set_stop(progress,
             !is_finite(complex_size(beta)) ? STOP_NOT_FINITE
             : is_zero(rho)                 ? STOP_LANCZOS
                                            : STOP_NONE,
             PHASE_OWING);
    if (progress->stop != STOP_NONE)
        return;
    s->beta = beta;
    s->rho = rho;
}

#endif
