#include "linop/matrix_free.h"

#include <float.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"

static void free_operator(struct matrix_free *own)
{
    if (own->free_data != NULL)
        own->free_data(own->operation.given.data);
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
