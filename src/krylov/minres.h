/* The scalar recurrences of MINRES; minres.c has the listing. The Lanczos matrix has alpha on its diagonal and beta
 * beside it. Reflections reduce it to a triangle R, whose column has epsilon, delta and gamma.
 *
 * A record's alpha is |A| |w| for the iteration's direction w. Since |A w| = 1, that is a lower bound on the condition
 * number, in the preconditioner's norms. */
#ifndef STARCG_KRYLOV_MINRES_H
#define STARCG_KRYLOV_MINRES_H

#include "kernel/scalars.h"

struct minres_scalars {
    double alpha, beta, old_beta;      /* old_beta is 0 in the first iteration */
    double cosine, sine;               /* of the last reflection */
    double delta_bar, epsilon;         /* the next column of R, as far as the reflections so far give it */
    double phi_bar;                    /* the residual's norm in M */
    double w_w, old_w_w, w_old_w;      /* the inner products of the last two directions */
    double of_newest, of_last, of_old; /* the factors of the next three-term recurrence, for u or for w */
    double phi, keep, along_u;         /* those of x and r */
};

enum { MINRES_UZ = SUM_FIRST, MINRES_ZQ = SUM_SECOND };

#define MINRES_RECURRENCES(X)                                                                                          \
    X(minres, minres_start) X(minres, minres_test) X(minres, minres_alpha) X(minres, minres_rotate)

SHARED_FUNCTION void minres_start(struct progress *progress, struct minres_scalars *s, const double *sums)
{
    const double uz = sums[MINRES_UZ];
    s->phi_bar = s->beta = uz > 0 ? sqrt(uz) : 0;
    s->cosine = -1;
    set_stop(progress, !is_finite(uz) ? STOP_NOT_FINITE : uz <= 0 ? STOP_PRECONDITIONER : STOP_NONE, PHASE_SETTLED);
}

SHARED_FUNCTION void minres_test(struct progress *progress, struct minres_scalars *s, const double *sums)
{
    const enum stop stop = count_iteration(progress, sums);
    set_stop(progress, stop == STOP_NONE && s->beta == 0 ? STOP_SMALL : stop, PHASE_SETTLED);
}

/* u is the Lanczos vector times beta. The next is (q - alpha u) / beta - (beta / old beta) old u. */
SHARED_FUNCTION void minres_alpha(struct progress *progress, struct minres_scalars *s, const double *sums)
{
    s->alpha = sums[MINRES_ZQ] / s->beta / s->beta;
    s->of_old = s->old_beta != 0 ? -s->beta / s->old_beta : 0;
    s->of_newest = 1 / s->beta;
    s->of_last = -s->alpha / s->beta;
    progress->magnitude = s->alpha * s->alpha + progress->top * progress->top;
    set_stop(progress, is_finite(s->alpha) ? STOP_NONE : STOP_NOT_FINITE, PHASE_SETTLED);
}

/* Adds a column to the Lanczos matrix and to R. The residual's recurrence is that of Choi, Paige and Saunders (2011).
 */
SHARED_FUNCTION enum stop minres_add_column(struct progress *progress, struct minres_scalars *s, double next_beta)
{
    const double above = s->old_beta != 0 ? s->beta : 0, epsilon = s->epsilon;
    const double delta = s->cosine * s->delta_bar + s->sine * s->alpha;
    const double gamma_bar = s->sine * s->delta_bar - s->cosine * s->alpha;
    const double gamma = sqrt(gamma_bar * gamma_bar + next_beta * next_beta);
    const double w_w =
        (1 + delta * delta * s->w_w + epsilon * epsilon * s->old_w_w + 2 * delta * epsilon * s->w_old_w) / gamma /
        gamma;
    progress->top = fmax(progress->top, sqrt(above * above + s->alpha * s->alpha + next_beta * next_beta));
    const double condition = progress->top * sqrt(fabs(w_w));
    if (gamma == 0 || 4 * progress->rounding * condition > 1)
        return STOP_FLAT;

    s->w_old_w = -(delta * s->w_w + epsilon * s->w_old_w) / gamma;
    s->old_w_w = s->w_w;
    s->w_w = w_w;
    s->epsilon = s->sine * next_beta;
    s->delta_bar = -s->cosine * next_beta;
    s->cosine = gamma_bar / gamma;
    s->sine = next_beta / gamma;
    s->phi = s->cosine * s->phi_bar;
    s->phi_bar *= s->sine;

    s->of_newest = 1 / s->beta / gamma;
    s->of_last = -delta / gamma;
    s->of_old = -epsilon / gamma;
    s->keep = s->sine * s->sine;
    s->along_u = s->phi / gamma;
    progress->last.alpha = condition;
    s->old_beta = s->beta;
    s->beta = next_beta;
    return is_finite(s->of_newest) && is_finite(s->along_u) ? STOP_NONE : STOP_NOT_FINITE;
}

SHARED_FUNCTION void minres_rotate(struct progress *progress, struct minres_scalars *s, const double *sums)
{
    const double uz = sums[MINRES_UZ];
    set_stop(progress,
             !is_finite(uz) ? STOP_NOT_FINITE
             : uz < 0       ? STOP_PRECONDITIONER
                            : minres_add_column(progress, s, sqrt(uz)),
             PHASE_SETTLED);
}

#endif
