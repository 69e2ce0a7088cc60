/* The inverse of a diagonal, in blocks: for Jacobi, the smoothers and the scaled residual. */
#ifndef STARCG_LINOP_INVERSE_DIAGONAL_H
#define STARCG_LINOP_INVERSE_DIAGONAL_H

#include "blocks/block_matrix.h"

/* w = 1 / (scale diagonal), as reals of the layout's precision, sent to each block's worker. NULL if the pool failed.
 */
block_vector inverse_diagonal_create(struct pool *pool, const struct vector_layout *layout, const double *diagonal,
                                     double scale);

#endif
