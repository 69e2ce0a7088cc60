/* The floating part of a matrix: the connected components of its graph in which every row sums to zero, as with pure
 * Neumann conditions or a structure without supports. The constant vector on each is in the nullspace. */
#ifndef STARCG_SPARSE_FLOATING_H
#define STARCG_SPARSE_FLOATING_H

#include "sparse/matrix.h"

/* A row sum counts as zero up to this fraction of the row's 1-norm. */
static const double ROW_SUM_ROUNDING = 4e-15;

struct floating_part {
    int64_t rows;    /* on all ranks */
    double net_load; /* the share of |b| that lies along the constant vector on those rows */
};

/* Collective. `rounding` may allow a larger fraction. b has the rank's own rows. */
starcg_status find_floating_part(const starcg_matrix *matrix, double rounding, starcg_type type, const void *b,
                                 struct floating_part *part);

#endif
