/* What a matrix-free starcg_matrix holds in place of entries. */
#ifndef STARCG_LINOP_MATRIX_FREE_H
#define STARCG_LINOP_MATRIX_FREE_H

#include "linop/operation.h"
#include "sparse/survey.h"

struct matrix_free {
    struct operation operation;
    double *diagonal;              /* or NULL */
    void (*free_data)(void *data); /* if the matrix owns the operation's data */
};

/* Like survey_matrix; the operation is taken at its word. */
starcg_status survey_matrix_free(const starcg_matrix *matrix, struct diagonal *diagonal);

#endif
