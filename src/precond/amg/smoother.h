/* Chebyshev smoothing (Adams, Brezina, Hu and Tuminaro, 2003). It needs only products, so its result does not depend on
 * the cut. */
#ifndef STARCG_PRECOND_AMG_SMOOTHER_H
#define STARCG_PRECOND_AMG_SMOOTHER_H

#include "precond/amg/hierarchy.h"

/* A Chebyshev polynomial in D^-1 A that is least from bound / reach to the level's bound. */
struct smoother {
    int32_t degree;
    double reach;
    bool jacobi; /* repeat the polynomial of degree 1 instead, which is damped Jacobi */
};

/* A sweep reads one of the two vectors and writes the other. */
struct iterate {
    block_vector b, x[2];
    int32_t current; /* the one that holds it */
    starpu_data_handle_t scalars;
};

/* Improves the iterate by `degree` sweeps. A `fresh` one is zero, and is not read. */
void smooth(const struct level *level, struct stored_operator *a, struct smoother smoother, bool fresh,
            struct iterate *iterate);

#endif
