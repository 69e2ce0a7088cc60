#include "sparse/csr.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/resources.h"

starcg_status csr_create(int64_t rows, int64_t cols, int32_t parts, starcg_matrix **matrix)
{
    *matrix = NULL;
    if (rows > INT32_MAX || cols > INT32_MAX)
        return FAIL(STARCG_INVALID, "a matrix may have %d rows and columns, not %" PRId64, INT32_MAX,
                    max64(rows, cols));
    int64_t *const starts = allocate_zeroed(rows + 1, sizeof *starts);
    *matrix = starts != NULL ? allocate(1, sizeof **matrix) : NULL;
    if (*matrix == NULL) {
        free(starts);
        return STARCG_NO_MEMORY;
    }
    **matrix = (starcg_matrix){.rows = rows, .cols = cols, .parts = parts, .starts = starts, .holders = 1};
    return STARCG_OK;
}

starcg_status csr_allocate_entries(starcg_matrix *matrix)
{
    for (int64_t row = 0; row < matrix->rows; row++)
        matrix->starts[row + 1] += matrix->starts[row];
    TRY(check_memory(csr_bytes(0, (double)matrix->starts[matrix->rows], matrix->parts), "the matrix"));
    matrix->columns = allocate(matrix->starts[matrix->rows], sizeof *matrix->columns);
    matrix->values = allocate(matrix->starts[matrix->rows], (size_t)matrix->parts * sizeof *matrix->values);
    return matrix->columns != NULL && matrix->values != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

starcg_matrix *csr_hold(starcg_matrix *matrix)
{
    matrix->holders++;
    return matrix;
}

void starcg_matrix_free(starcg_matrix *matrix)
{
    if (matrix == NULL || --matrix->holders > 0)
        return;
    if (matrix->matrix_free != NULL)
        matrix->free_matrix_free(matrix->matrix_free);
    if (matrix->pattern_owner == NULL) {
        free(matrix->starts);
        free(matrix->columns);
        free(matrix->origins);
        starcg_ranks_free(matrix->map.ranks);
        index_map_free(&matrix->map);
    }
    starcg_matrix_free(matrix->pattern_owner);
    starcg_array_free(matrix->rhs);
    starcg_array_free(matrix->coordinates);
    free(matrix->values);
    free(matrix);
}

starcg_status csr_check_stored(const starcg_matrix *matrix)
{
    return matrix->matrix_free == NULL
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "the matrix is matrix-free: it has no entries, and can only be solved with");
}

starcg_status csr_check_whole(const starcg_matrix *matrix)
{
    return matrix->map.ranks == NULL
               ? csr_check_stored(matrix)
               : FAIL(STARCG_INVALID, "the matrix is spread over ranks, and can only be solved with");
}

starcg_status starcg_matrix_row(const starcg_matrix *matrix, int64_t row, int64_t *length, const int32_t **columns,
                                const double **values)
{
    REQUIRE(matrix && length && columns && values);
    TRY(csr_check_whole(matrix));
    if (row < 0 || row >= matrix->rows)
        return FAIL(STARCG_INVALID, "expected a row from 0 to %" PRId64 ", found %" PRId64, matrix->rows - 1, row);
    *length = matrix->starts[row + 1] - matrix->starts[row];
    *columns = matrix->columns + matrix->starts[row];
    *values = matrix->values + matrix->starts[row] * matrix->parts;
    return STARCG_OK;
}

int64_t csr_find(const starcg_matrix *matrix, int64_t row, int64_t column)
{
    int64_t low = matrix->starts[row], count = matrix->starts[row + 1] - low;
    for (; count > 1; count -= count / 2)
        low += matrix->columns[low + count / 2] <= column ? count / 2 : 0;
    return count == 1 && matrix->columns[low] == column ? low : -1;
}

starcg_scalar csr_entry(const starcg_matrix *matrix, int64_t row, int64_t column)
{
    const int64_t at = csr_find(matrix, row, column);
    return at >= 0 ? csr_value(matrix, at) : (starcg_scalar){0, 0};
}

starcg_scalar csr_row_product(const starcg_matrix *matrix, int64_t row, starcg_type type, const void *x)
{
    starcg_scalar sum = {0, 0};
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const starcg_scalar a = csr_value(matrix, at), element = vector_element(type, x, matrix->columns[at]);
        sum.re += a.re * element.re - a.im * element.im;
        sum.im += a.re * element.im + a.im * element.re;
    }
    return sum;
}

struct product {
    const starcg_matrix *matrix;
    starcg_type type;
    const void *x;
    void *y;
};

static void multiply_rows(void *context, int64_t begin, int64_t end)
{
    const struct product *const p = context;
    for (int64_t row = begin; row < end; row++)
        set_vector_element(p->type, p->y, row, csr_row_product(p->matrix, p->matrix->map.below + row, p->type, p->x));
}

void csr_multiply(const starcg_matrix *matrix, starcg_type type, const void *x, void *y)
{
    parallel_for(own_rows(matrix), ROW_GRAIN, multiply_rows, &(struct product){matrix, type, x, y});
}
