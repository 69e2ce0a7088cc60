/* A matrix against its diagonal D. */
#ifndef STARCG_PRECOND_AMG_SPECTRUM_H
#define STARCG_PRECOND_AMG_SPECTRUM_H

#include "precond/amg/distributed.h"

/* `discs`, unless NULL, gets Gershgorin's bound on the eigenvalues of D^-1 A. */
struct strength measure_strength(struct engine *engine, struct view view, const struct rows *a, double least,
                                 bool negative_only, double *gershgorin_bound);

/* Gives back all but the matrix. */
void strength_give(struct engine *engine, const struct strength *strength);

/* A bound on those eigenvalues: Gershgorin's, or a margin above the estimate of a few Lanczos steps if that is less. */
double bound_spectrum(struct engine *engine, struct view view, const struct strength *strength,
                      double gershgorin_bound);

#endif
