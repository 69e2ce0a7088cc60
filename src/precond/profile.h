/* What kind of problem a matrix looks like, from a fixed sample of its rows. */
#ifndef STARCG_PRECOND_PROFILE_H
#define STARCG_PRECOND_PROFILE_H

#include "sparse/matrix.h"

/* Shares of the rows. */
struct profile {
    double diffusive; /* they sum to nearly zero, with at most twice the diagonal beside it */
    double stiff; /* their strengths add up to over 2, and a good part of those is negative, unlike in a mass matrix */
};

struct profile profile_of(const starcg_matrix *matrix, const double *diagonal);

/* About the steps from the middle of the matrix's graph to its edge, were it to go on growing as it does around a few
 * rows: near N for a grid of N points a side, and small for a network with short cuts. It is 0 if memory ran out. */
double estimate_side(const starcg_matrix *matrix);

#endif
