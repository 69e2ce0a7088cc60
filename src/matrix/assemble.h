/* Builds a matrix from entries in any order. */
#ifndef STARCG_MATRIX_ASSEMBLE_H
#define STARCG_MATRIX_ASSEMBLE_H

#include "matrix/csr.h"

/* What an entry off the diagonal implies for its mirror image. */
enum mirror { MIRROR_NONE, MIRROR_SAME, MIRROR_CONJUGATE, MIRROR_NEGATED };

struct position {
    int32_t row, column;
};

struct triplets {
    int64_t rows, cols;
    int32_t parts;
    enum mirror mirror;
    int64_t count;
    struct position *positions; /* from 0, and in range */
    double *values;
    int64_t position_capacity, value_capacity;
};

starcg_status triplets_add(struct triplets *triplets, int64_t row, int64_t column, struct entry value);

void triplets_free(struct triplets *triplets);

/* Duplicates are summed in the order given. */
starcg_status assemble(const struct triplets *triplets, starcg_matrix **matrix);

#endif
