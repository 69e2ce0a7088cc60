/* Scatter and gather of a dense array between rank 0 and all ranks. Free the result after a failure too. */
#ifndef STARCG_SPARSE_DISTRIBUTE_ARRAY_H
#define STARCG_SPARSE_DISTRIBUTE_ARRAY_H

#include "sparse/array.h"

/* Each rank gets its `rows` of `whole`, in rank order. Only rank 0 reads `whole`. */
starcg_status array_distribute(const starcg_ranks *ranks, const starcg_array *whole, int64_t rows, starcg_array **own);

/* Rank 0 gets all rows, and the other ranks an array with none. */
starcg_status array_collect(const starcg_ranks *ranks, const starcg_array *own, starcg_array **whole);

#endif
