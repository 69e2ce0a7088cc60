/* A matrix in compressed sparse rows (CSR), with ascending, distinct columns, in double or complex double. */
#ifndef STARCG_SPARSE_CSR_H
#define STARCG_SPARSE_CSR_H

#include "kernel/elements.h"

struct range {
    int64_t begin, end;
};

/* In host memory. A copy of this struct is a view of the same arrays. */
struct csr {
    int64_t rows, cols; /* at most INT32_MAX */
    int32_t parts;      /* doubles in a value: 2 if complex */
    int64_t *starts;
    int32_t *columns;
    double *values;
    bool borrows_columns, borrows_values; /* they are the caller's, and are neither written nor freed */
};

/* A host matrix with no entries yet. Set starts[i + 1] to the length of row i, then call csr_allocate_entries. Free it
 * after a failure of either too. */
starcg_status csr_create(int64_t rows, int64_t cols, int32_t parts, struct csr *matrix);

starcg_status csr_allocate_entries(struct csr *matrix);

/* The same for a matrix whose starts are final. */
starcg_status csr_allocate_arrays(struct csr *matrix);

/* Frees the arrays, and zeroes the struct. */
void csr_free(struct csr *matrix);

/* The bytes of a matrix of this size. */
static inline double csr_bytes(double rows, double entries, int32_t parts)
{
    return rows * sizeof(int64_t) + entries * (double)(sizeof(int32_t) + (size_t)parts * sizeof(double));
}

static inline starcg_scalar csr_value(const struct csr *matrix, int64_t at)
{
    const double *const value = matrix->values + at * matrix->parts;
    return (starcg_scalar){value[0], matrix->parts == 2 ? value[1] : 0};
}

/* The position of an entry in `columns` and `values`, or -1 if it is not stored. */
int64_t csr_find(const struct csr *matrix, int64_t row, int64_t column);

/* The value of an entry, which is zero if it is not stored. */
starcg_scalar csr_entry(const struct csr *matrix, int64_t row, int64_t column);

static inline void csr_put(struct csr *matrix, int64_t at, int32_t column, starcg_scalar value)
{
    matrix->columns[at] = column;
    set_vector_element(double_type(matrix->parts), matrix->values, at, value);
}

/* Row `row` of A x, in double. */
starcg_scalar csr_row_product(const struct csr *matrix, int64_t row, starcg_type type, const void *x);

/* b minus that row, as if in twice the precision. */
starcg_scalar csr_row_residual(const struct csr *matrix, int64_t row, starcg_type type, const void *x, starcg_scalar b);

/* y = A x for a range of rows. x has an element for each column, and y one for each row of the range. */
void csr_multiply(const struct csr *matrix, struct range rows, starcg_type type, const void *x, void *y);

#endif
