/* Moves an array between the first rank and all. Free the result after a failure too. */
#ifndef STARCG_SPARSE_DISTRIBUTE_ARRAY_H
#define STARCG_SPARSE_DISTRIBUTE_ARRAY_H

#include "sparse/array.h"

/* `whole` is read on the first rank alone, and has the `rows` of each in turn. */
starcg_status array_distribute(const starcg_ranks *ranks, const starcg_array *whole, int64_t rows, starcg_array **own);

/* The other ranks get one with no rows. */
starcg_status array_collect(const starcg_ranks *ranks, const starcg_array *own, starcg_array **whole);

#endif
