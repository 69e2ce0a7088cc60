/* The vectors that the matrix nearly annuls, which multigrid's coarse levels must be able to represent. */
#ifndef STARCG_PRECOND_AMG_NEAR_NULLSPACE_H
#define STARCG_PRECOND_AMG_NEAR_NULLSPACE_H

#include "linop/linop.h"

struct near_nullspace {
    int32_t count;
    double
        *values; /* for the rank's own rows, in the solver's numbering, with the matrix's parts; NULL for one of ones */
};

/* Settles the node size, if that is 0, and refuses what does not fit the matrix. */
starcg_status geometry_check(const starcg_matrix *matrix, struct geometry *geometry);

int32_t nullspace_size(const struct geometry *geometry);

/* The user's modes; else the rigid-body modes of the coordinates; else a constant for each unknown of a node. */
starcg_status near_nullspace_create(const struct linop_source *source, struct near_nullspace *near_nullspace);

#endif
