/* What a built-in preconditioner is made from. */
#ifndef STARCG_LINOP_SOURCE_H
#define STARCG_LINOP_SOURCE_H

#include "blocks/block_matrix.h"
#include "sparse/survey.h"

/* What multigrid is told about the problem, in the caller's numbering. */
struct geometry {
    int32_t node_size;                                /* unknowns to a node */
    const starcg_array *coordinates, *near_nullspace; /* or NULL */
};

struct precond_source {
    const starcg_matrix *matrix;     /* in the solver's numbering */
    const struct diagonal *diagonal; /* in the caller's */
    double scale;                    /* the solver works with the matrix times this */
    const struct block_matrix *blocked;
    struct vector_layout layout;
    struct geometry geometry;
    int32_t gpu_worker; /* whose GPU may do the setup; negative for none */
    double gpu_room;    /* in bytes */
};

#endif
