#include "sparse/csr.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/recycling.h"
#include "base/resources.h"
#include "kernel/setup/rows.h"

starcg_status csr_create(int64_t rows, int64_t cols, int32_t parts, struct csr *matrix)
{
    *matrix = (struct csr){.rows = rows, .cols = cols, .parts = parts};
    if (rows > INT32_MAX || cols > INT32_MAX)
        return FAIL(STARCG_INVALID, "a matrix may have %d rows and columns, not %" PRId64, INT32_MAX,
                    max64(rows, cols));
    matrix->starts = allocate_zeroed(rows + 1, sizeof *matrix->starts);
    return matrix->starts != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

starcg_status csr_allocate_entries(struct csr *matrix)
{
    for (int64_t row = 0; row < matrix->rows; row++)
        matrix->starts[row + 1] += matrix->starts[row];
    return csr_allocate_arrays(matrix);
}

starcg_status csr_allocate_arrays(struct csr *matrix)
{
    if (!matrix->borrows_values)
        TRY(check_memory(csr_bytes(0, (double)matrix->starts[matrix->rows], matrix->parts), "the matrix"));
    if (!matrix->borrows_columns)
        matrix->columns = allocate_recycled(matrix->starts[matrix->rows], sizeof *matrix->columns);
    if (!matrix->borrows_values)
        matrix->values =
            allocate_recycled(matrix->starts[matrix->rows], (size_t)matrix->parts * sizeof *matrix->values);
    return matrix->columns != NULL && matrix->values != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

void csr_free(struct csr *matrix)
{
    recycle(matrix->starts);
    recycle(matrix->borrows_columns ? NULL : matrix->columns);
    recycle(matrix->borrows_values ? NULL : matrix->values);
    *matrix = (struct csr){0};
}

int64_t csr_find(const struct csr *matrix, int64_t row, int64_t column)
{
    return find_entry(matrix->starts, matrix->columns, row, column);
}

starcg_scalar csr_entry(const struct csr *matrix, int64_t row, int64_t column)
{
    const int64_t at = csr_find(matrix, row, column);
    return at >= 0 ? csr_value(matrix, at) : (starcg_scalar){0, 0};
}

starcg_scalar csr_row_product(const struct csr *matrix, int64_t row, starcg_type type, const void *x)
{
    starcg_scalar sum = {0, 0};
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const starcg_scalar a = csr_value(matrix, at), element = vector_element(type, x, matrix->columns[at]);
        sum.re += a.re * element.re - a.im * element.im;
        sum.im += a.re * element.im + a.im * element.re;
    }
    return sum;
}

struct compensated {
    double sum, error;
};

/* Adds a product, and the rounding errors of both operations to `error` (Ogita, Rump and Oishi, 2005). */
static void add_exactly(struct compensated *total, double first, double second)
{
    const double product = first * second, sum = total->sum + product, added = sum - total->sum;
    total->error += fma(first, second, -product) + ((total->sum - (sum - added)) + (product - added));
    total->sum = sum;
}

starcg_scalar csr_row_residual(const struct csr *matrix, int64_t row, starcg_type type, const void *x, starcg_scalar b)
{
    struct compensated re = {b.re, 0}, im = {b.im, 0};
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const starcg_scalar a = csr_value(matrix, at), element = vector_element(type, x, matrix->columns[at]);
        add_exactly(&re, -a.re, element.re);
        if (!type_is_complex(type))
            continue;
        add_exactly(&re, a.im, element.im);
        add_exactly(&im, -a.re, element.im);
        add_exactly(&im, -a.im, element.re);
    }
    return (starcg_scalar){re.sum + re.error, im.sum + im.error};
}

struct product {
    const struct csr *matrix;
    int64_t first_row;
    starcg_type type;
    const void *x;
    void *y;
};

static void multiply_rows(void *context, int64_t begin, int64_t end)
{
    const struct product *const p = context;
    for (int64_t row = begin; row < end; row++)
        set_vector_element(p->type, p->y, row, csr_row_product(p->matrix, p->first_row + row, p->type, p->x));
}

void csr_multiply(const struct csr *matrix, struct range rows, starcg_type type, const void *x, void *y)
{
    parallel_for(rows.end - rows.begin, ROW_GRAIN, multiply_rows, &(struct product){matrix, rows.begin, type, x, y});
}
