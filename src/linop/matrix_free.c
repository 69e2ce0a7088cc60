#include "linop/matrix_free.h"

#include <float.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"

starcg_status survey_matrix_free(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    const struct matrix_free *const own = matrix->matrix_free;
    const char *const name = own->operation.name;
    *diagonal = (struct diagonal){.smallest = 1, .largest = 1, .properties = own->operation.properties};
    snprintf(diagonal->not_hermitian, sizeof diagonal->not_hermitian,
             "the operator '%s' is declared not to be Hermitian", name);
    snprintf(diagonal->not_symmetric, sizeof diagonal->not_symmetric,
             "the operator '%s' is not declared to be symmetric", name);
    snprintf(diagonal->not_definite, sizeof diagonal->not_definite, "the operator '%s' is declared indefinite", name);
    if (own->diagonal == NULL)
        return STARCG_OK;
    diagonal->values = allocate(matrix->csr.rows, sizeof(double));
    if (diagonal->values == NULL)
        return STARCG_NO_MEMORY;
    memcpy(diagonal->values, own->diagonal, (size_t)matrix->csr.rows * sizeof(double));
    return measure_diagonal(matrix, diagonal, NULL);
}

static void free_operator(struct matrix_free *own)
{
    if (own->does != NULL)
        own->does->free_data(own->operation.given.data);
    free(own->diagonal);
    free(own);
}

starcg_status starcg_matrix_from_operation(const starcg_operation *operation, int64_t rows, const double *diagonal,
                                           starcg_matrix **matrix)
{
    REQUIRE(operation && matrix);
    struct operation copy;
    *matrix = NULL;
    TRY(operation_copy(operation, &copy));
    if (!(copy.properties & LINEAR))
        return FAIL(STARCG_INVALID, "only a preconditioner may be STARCG_VARYING");
    if (rows < 1 || rows > INT32_MAX)
        return FAIL(STARCG_INVALID, "expected from 1 to %d rows, found %" PRId64, INT32_MAX, rows);
    for (int64_t row = 0; diagonal != NULL && row < rows; row++)
        if (!(diagonal[row] > 0 && diagonal[row] <= DBL_MAX))
            return FAIL(STARCG_INVALID, "the diagonal in row %" PRId64 " is %g, but must be positive and finite",
                        row + 1, diagonal[row]);
    struct matrix_free *const own = allocate(1, sizeof *own);
    double *const values = diagonal != NULL ? allocate(rows, sizeof *values) : NULL;
    const bool takes_real = copy.given.types & (1U << STARCG_FLOAT | 1U << STARCG_DOUBLE);
    if (own == NULL || (values == NULL && diagonal != NULL) ||
        matrix_create((struct csr){.rows = rows, .cols = rows, .parts = takes_real ? 1 : 2}, matrix) != STARCG_OK) {
        free(own);
        free(values);
        return STARCG_NO_MEMORY;
    }
    if (values != NULL)
        memcpy(values, diagonal, (size_t)rows * sizeof *values);
    *own = (struct matrix_free){copy, values, NULL};
    (*matrix)->matrix_free = own;
    (*matrix)->free_matrix_free = free_operator;
    return STARCG_OK;
}
