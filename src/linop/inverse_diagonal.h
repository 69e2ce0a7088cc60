/* Jacobi: z = w r, with w the inverse of the diagonal. The vector updates apply it, so z is never stored. */
#ifndef STARCG_LINOP_INVERSE_DIAGONAL_H
#define STARCG_LINOP_INVERSE_DIAGONAL_H

#include "blocks/block_matrix.h"

/* w = 1 / (scale diagonal), as reals of the space's precision, sent to each block's worker. NULL if the pool failed. */
block_vector jacobi_weights(struct pool *pool, const struct space *space, const double *diagonal, double scale);

#endif
