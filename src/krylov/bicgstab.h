/* The scalar recurrences of BiCGStab; bicgstab.c has the listing. */
#ifndef STARCG_KRYLOV_BICGSTAB_H
#define STARCG_KRYLOV_BICGSTAB_H

#include "kernel/complex.h"

struct bicgstab_scalars {
    starcg_scalar alpha, omega, beta, rho;
    starcg_scalar minus_alpha, minus_beta_omega;
    double first_rr;
};

/* The first is complex. */
enum { BICGSTAB_PRODUCT = SUM_FIRST, BICGSTAB_TT = SUM_RESIDUAL };

#define BICGSTAB_RECURRENCES(X)                                                                                        \
    X(bicgstab, bicgstab_start) X(bicgstab, bicgstab_alpha) X(bicgstab, bicgstab_omega) X(bicgstab, bicgstab_beta)

SHARED_FUNCTION void bicgstab_start(struct progress *progress, struct bicgstab_scalars *s, const double *sums)
{
    s->rho = complex_sum(sums, BICGSTAB_PRODUCT);
    s->first_rr = s->rho.re;
    set_stop(progress, is_finite(s->first_rr) ? STOP_NONE : STOP_NOT_FINITE, PHASE_SETTLED);
}

/* alpha = rho / shadow'v. */
SHARED_FUNCTION void bicgstab_alpha(struct progress *progress, struct bicgstab_scalars *s, const double *sums)
{
    const starcg_scalar pivot = complex_sum(sums, BICGSTAB_PRODUCT), alpha = complex_quotient(s->rho, pivot);
    set_stop(progress,
             !is_finite(complex_size(pivot))   ? STOP_NOT_FINITE
             : !is_finite(complex_size(alpha)) ? STOP_PIVOT
                                               : STOP_NONE,
             PHASE_SETTLED);
    if (progress->stop != STOP_NONE)
        return;
    s->alpha = alpha;
    s->minus_alpha = negated(alpha);
}

/* omega = t'r / t't. t is zero if the half step has solved the system, and the test then ends the run. */
SHARED_FUNCTION void bicgstab_omega(struct progress *progress, struct bicgstab_scalars *s, const double *sums)
{
    const double tt = sums[BICGSTAB_TT];
    s->omega =
        tt > 0 ? complex_number(sums[BICGSTAB_PRODUCT] / tt, sums[BICGSTAB_PRODUCT + 1] / tt) : complex_number(0, 0);
    set_stop(progress, is_finite(tt) && is_finite(complex_size(s->omega)) ? STOP_NONE : STOP_NOT_FINITE, PHASE_SETTLED);
}

/* beta = (rho / previous rho) (alpha / omega). The method often converges with a rho that is all rounding, so only one
 * far below that is a breakdown. */
SHARED_FUNCTION enum stop bicgstab_set_beta(const struct progress *progress, struct bicgstab_scalars *s,
                                            starcg_scalar rho)
{
    const double least = progress->rounding * progress->rounding * sqrt(s->first_rr) * sqrt(progress->last.rr);
    if (has_diverged(progress, s->first_rr))
        return STOP_DIVERGED;
    if (is_zero(s->omega))
        return STOP_STABILISER;
    if (complex_size(rho) <= least)
        return STOP_LANCZOS;
    s->beta = complex_product(complex_quotient(rho, s->rho), complex_quotient(s->alpha, s->omega));
    s->minus_beta_omega = negated(complex_product(s->beta, s->omega));
    s->rho = rho;
    return is_finite(complex_size(s->beta)) ? STOP_NONE : STOP_STABILISER;
}

SHARED_FUNCTION void bicgstab_beta(struct progress *progress, struct bicgstab_scalars *s, const double *sums)
{
    const enum stop stop = count_iteration(progress, sums);
    progress->magnitude = sums[SUM_RESIDUAL];
    set_stop(progress, stop != STOP_NONE ? stop : bicgstab_set_beta(progress, s, complex_sum(sums, BICGSTAB_PRODUCT)),
             PHASE_SETTLED);
}

#endif
