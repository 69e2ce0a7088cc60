/* The inverse of a diagonal, in blocks: for Jacobi, the smoothers and the scaled residual. */
#ifndef STARCG_LINOP_INVERSE_DIAGONAL_H
#define STARCG_LINOP_INVERSE_DIAGONAL_H

#include "blocks/block_matrix.h"
#include "kernel/setup/vectors.h"
#include "linop/linop.h"

/* w = 1 / (scale diagonal), as reals of the layout's precision, sent to each block's worker. NULL if the pool failed.
 */
block_vector inverse_diagonal_create(struct pool *pool, const struct vector_layout *layout, const double *diagonal,
                                     double scale);

/* The same for a source's matrix and layout. It is made on the GPU if the matrix is there. */
block_vector inverse_diagonal_of(struct pool *pool, const struct linop_source *source);

struct engine;

/* For one block, from a diagonal on the worker's GPU. It gives NULL if the engine or the pool has failed. */
block_vector inverse_diagonal_on_gpu(struct pool *pool, struct engine *engine, int32_t worker, struct inversion call,
                                     int64_t rows);

#endif
