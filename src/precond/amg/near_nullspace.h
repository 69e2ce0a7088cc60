/* The near-nullspace: vectors B with A B close to 0, such as constants or rigid-body modes. The smoother does not
 * reduce such errors, so the coarse levels must represent them. */
#ifndef STARCG_PRECOND_AMG_NEAR_NULLSPACE_H
#define STARCG_PRECOND_AMG_NEAR_NULLSPACE_H

#include "linop/linop.h"

struct near_nullspace {
    int32_t count;
    double *values; /* row-major, for the owned rows in the solver's order; NULL for the constant */
};

/* Collective. Infers the node size if it is 0, from the coordinates or else from the matrix, and refuses coordinates or
 * vectors that do not fit the matrix. */
starcg_status geometry_check(const starcg_matrix *matrix, struct geometry *geometry);

int32_t nullspace_size(const struct geometry *geometry);

/* Takes the user's vectors if there are any, else the rigid-body modes of the coordinates, else one constant vector for
 * each unknown of a node. The values are complex if the matrix is. */
starcg_status near_nullspace_create(const struct linop_source *source, struct near_nullspace *near_nullspace);

#endif
