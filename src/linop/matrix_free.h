/* What a matrix-free starcg_matrix holds in place of entries. */
#ifndef STARCG_LINOP_MATRIX_FREE_H
#define STARCG_LINOP_MATRIX_FREE_H

#include "linop/operation.h"
#include "sparse/survey.h"

/* What a built-in operator has beyond a starcg_operation. Each function takes the operation's data. */
struct matrix_free_functions {
    void (*free_data)(void *data);

    /* Puts all that depends on the matrix's values into the context's `of_values`. It follows the operation's setup,
     * and runs again when a matrix with other values takes that setup over. */
    starcg_status (*load_values)(void *data, starcg_context *context, void *state);

    /* Makes a stored, Hermitian, positive definite approximation, to build a preconditioner from. */
    starcg_status (*assemble_preconditioning)(const void *data, starcg_matrix **matrix);

    /* For auto: the side of a cube on which Poisson's equation takes as many iterations; 0 to keep Jacobi. */
    double (*equivalent_side)(const void *data);
};

struct matrix_free {
    struct operation operation;
    double *diagonal;                         /* or NULL */
    const struct matrix_free_functions *does; /* NULL for a user's operation */
};

/* Like survey_matrix; the operation is taken at its word. */
starcg_status survey_matrix_free(const starcg_matrix *matrix, struct diagonal *diagonal);

#endif
