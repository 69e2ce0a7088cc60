/* What kind of problem a matrix looks like, from a fixed sample of its rows. */
#ifndef STARCG_PRECOND_PROFILE_H
#define STARCG_PRECOND_PROFILE_H

#include "sparse/matrix.h"

/* The first three are shares of the rows. */
struct profile {
    double annulling; /* they sum to nearly zero, as those of an elliptic operator do */
    double diffusive; /* nearly all of their strength is in negative entries, whatever the units of the unknowns */
    double stiff; /* their strengths add up to over 2, and a good part of those is negative, unlike in a mass matrix */
    double
        skew; /* the mean square of the rows' lengths over their squared mean: near 1 on a mesh, and large with hubs */
    double variance; /* of the eigenvalues of D^-1 A, whose mean is 1 */
};

starcg_status find_profile(const starcg_matrix *matrix, const double *diagonal, struct profile *profile);

/* About the steps from the middle of the matrix's graph to its edge, were it to go on growing as it does around a few
 * rows: near N for a grid of N points a side, and small for a network with short cuts. It is 0 if memory ran out, and
 * for a matrix that was given on a GPU, where the search would cost as much as a setup. */
double estimate_side(const starcg_matrix *matrix);

#endif
