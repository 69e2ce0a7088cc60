/* What a matrix-free starcg_matrix holds in place of entries. */
#ifndef STARCG_OPERATOR_MATRIX_FREE_H
#define STARCG_OPERATOR_MATRIX_FREE_H

#include "base/operation.h"
#include "matrix/csr.h"

struct matrix_free {
    struct operation operation;
    double *diagonal;              /* or NULL */
    void (*free_data)(void *data); /* if the matrix owns the operation's data */
};

#endif
