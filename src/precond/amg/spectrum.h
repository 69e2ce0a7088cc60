/* Measures of A relative to its diagonal D: the strength of connection |a_ij| / sqrt(a_ii a_jj), and the spectral
 * radius of D^-1 A. */
#ifndef STARCG_PRECOND_AMG_SPECTRUM_H
#define STARCG_PRECOND_AMG_SPECTRUM_H

#include "precond/amg/distributed.h"

struct strength_rules {
    double least;       /* as in a strength */
    bool negative_only; /* likewise */

    /* A few rows, of badly shaped elements or small aggregates, can set the largest eigenvalue, and so weaken the
     * smoother everywhere. This raises D in the rows whose l1 norm is above the mean, which is a form of the l1-Jacobi
     * smoother (Baker, Falgout, Kolev and Yang, 2011). */
    bool levelled;
};

/* Finds the diagonal and each row's strongest connection. Unless `gershgorin_bound` is NULL, it gets Gershgorin's bound
 * on the eigenvalues of D^-1 A. */
struct strength measure_strength(struct engine *engine, struct view view, const struct rows *a,
                                 struct strength_rules rules, double *gershgorin_bound);

/* Releases the arrays to the engine, except the matrix. */
void strength_give(struct engine *engine, const struct strength *strength);

/* An estimated upper bound on the eigenvalues of D^-1 A: the largest Ritz value of a few Lanczos steps plus a margin,
 * or Gershgorin's bound if that is smaller. */
double bound_spectrum(struct engine *engine, struct view view, const struct strength *strength,
                      double gershgorin_bound);

#endif
