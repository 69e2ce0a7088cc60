/* A matrix against its diagonal D. */
#ifndef STARCG_PRECOND_AMG_SPECTRUM_H
#define STARCG_PRECOND_AMG_SPECTRUM_H

#include "precond/amg/distributed.h"

/* `discs`, unless NULL, gets Gershgorin's bound on the eigenvalues of D^-1 A. */
struct graded grade(struct engine *engine, struct view view, const struct rows *a, double least, bool signed_ties,
                    double *discs);

/* Gives back all but the matrix. */
void graded_give(struct engine *engine, const struct graded *graded);

/* A bound on those eigenvalues: Gershgorin's, or a margin above the estimate of a few Lanczos steps if that is less. */
double bound_spectrum(struct engine *engine, struct view view, const struct graded *graded, double discs);

#endif
