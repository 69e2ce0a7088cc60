#ifndef STARCG_SPARSE_ARRAY_H
#define STARCG_SPARSE_ARRAY_H

#include "sparse/assemble.h"

/* A dense matrix in column-major order, with no padding. */
struct starcg_array {
    starcg_type type;
    int64_t rows, columns;
    double *values;
};

starcg_status array_copy(const starcg_array *array, starcg_array **copy);

/* Lists the nonzero elements as triplets. Free them after a failure too. */
starcg_status array_to_entries(const starcg_array *array, struct triplets *entries);

starcg_status array_to_csr(const starcg_array *array, struct csr *matrix);
starcg_status csr_to_array(const struct csr *matrix, starcg_array **array);

#endif
