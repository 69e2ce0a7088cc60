/* Assembly of a CSR matrix from triplets (COO) in any order. */
#ifndef STARCG_SPARSE_ASSEMBLE_H
#define STARCG_SPARSE_ASSEMBLE_H

#include "sparse/matrix.h"

struct triplets {
    int64_t rows, cols;
    int32_t parts;
    enum mirror mirror;
    int64_t count;
    struct position *positions; /* 0-based and in range, or with the row NO_ROW */
    double *values;
    int64_t position_capacity, value_capacity;
};

starcg_status triplets_add(struct triplets *triplets, int64_t row, int64_t column, starcg_scalar value);

void triplets_free(struct triplets *triplets);

/* Duplicates are summed in the order given. Unless the triplets are already in CSR order, the matrix takes over their
 * positions as its assembly record. */
starcg_status assemble(struct triplets *triplets, starcg_matrix **matrix);

/* The same without a handle or an assembly record, so it leaves the positions. */
starcg_status assemble_csr(const struct triplets *triplets, struct csr *matrix);

/* Makes a matrix that shares the sparsity pattern of `matrix`. `values` has one value for each triplet of the original
 * assembly, in that order. */
starcg_status reassemble(starcg_matrix *matrix, starcg_type type, int64_t count, const void *values,
                         starcg_matrix **renewed);

/* Sets all values from an array in the matrix's own order. */
void csr_copy_values(const struct csr *matrix, starcg_type type, const void *values);

#endif
