/* A matrix on the host: compressed rows with ascending, distinct columns, in double or complex double. */
#ifndef STARCG_SPARSE_CSR_H
#define STARCG_SPARSE_CSR_H

#include <stdatomic.h>

#include "comm/index_map.h"
#include "kernel/kernel.h"

/* What an entry off the diagonal implies for its mirror image. */
enum mirror { MIRROR_NONE, MIRROR_SAME, MIRROR_CONJUGATE, MIRROR_NEGATED };

/* A row for an entry that is only padding. */
enum { NO_ROW = -1 };

struct position {
    int32_t row, column;
};

struct range {
    int64_t begin, end;
};

struct matrix_free;

struct starcg_matrix {
    int64_t rows, cols; /* at most INT32_MAX */
    int32_t parts;      /* doubles in a value: 2 if complex */
    bool pattern;       /* the source gave no values, so all are 1 */
    bool dense;         /* the source was an array */
    int64_t *starts;
    int32_t *columns;
    double *values;
    _Atomic int32_t holders;

    /* The entries that it was made from, in their order; NULL if those were the ones above. */
    struct position *origins;
    int64_t origin_count;
    enum mirror mirror;
    starcg_matrix *pattern_owner; /* if set, holds the starts, columns, origins and window */

    starcg_array *rhs, *coordinates; /* that came with it, or NULL */

    /* If it has ranks, this is a rank's part: rows and columns are the window's places, and ghost rows are empty. */
    struct index_map map;
    int64_t total_entries; /* of all parts */

    struct matrix_free *matrix_free; /* if set, there are no entries */
    void (*free_matrix_free)(struct matrix_free *own);
};

static inline struct range own_range(const starcg_matrix *matrix)
{
    const struct index_map *const map = &matrix->map;
    return (struct range){map->below, map->ranks != NULL ? map->below + map->own : matrix->rows};
}

static inline int64_t own_rows(const starcg_matrix *matrix)
{
    return own_range(matrix).end - own_range(matrix).begin;
}

static inline int64_t total_rows(const starcg_matrix *matrix)
{
    return matrix->map.ranks != NULL ? global_size(&matrix->map) : matrix->rows;
}

/* Of any rank. */
static inline int64_t most_own_rows(const starcg_matrix *matrix)
{
    const int32_t rank = largest_rank(&matrix->map);
    return matrix->map.ranks != NULL ? matrix->map.cuts[rank + 1] - matrix->map.cuts[rank] : matrix->rows;
}

/* A matrix with no entries yet. Set starts[i + 1] to the length of row i, then call csr_allocate_entries. */
starcg_status csr_create(int64_t rows, int64_t cols, int32_t parts, starcg_matrix **matrix);

starcg_status csr_allocate_entries(starcg_matrix *matrix);

/* The bytes of a matrix of this size. */
static inline double csr_bytes(double rows, double entries, int32_t parts)
{
    return rows * sizeof(int64_t) + entries * (double)(sizeof(int32_t) + (size_t)parts * sizeof(double));
}

/* Refuses a matrix-free one. */
starcg_status csr_check_stored(const starcg_matrix *matrix);

/* Refuses a rank's part too. */
starcg_status csr_check_whole(const starcg_matrix *matrix);

/* Takes a hold, which starcg_matrix_free gives up. */
starcg_matrix *csr_hold(starcg_matrix *matrix);

static inline starcg_scalar csr_value(const starcg_matrix *matrix, int64_t at)
{
    const double *const value = matrix->values + at * matrix->parts;
    return (starcg_scalar){value[0], matrix->parts == 2 ? value[1] : 0};
}

static inline starcg_scalar mirrored(enum mirror mirror, starcg_scalar value)
{
    return (starcg_scalar){mirror == MIRROR_NEGATED ? -value.re : value.re,
                           mirror == MIRROR_SAME ? value.im : -value.im};
}

/* Where an entry is stored, or -1. */
int64_t csr_find(const starcg_matrix *matrix, int64_t row, int64_t column);

/* Zero if it is not stored. */
starcg_scalar csr_entry(const starcg_matrix *matrix, int64_t row, int64_t column);

/* Element i of a caller's vector. */
static inline starcg_scalar vector_element(starcg_type type, const void *vector, int64_t i)
{
    const float *const single = vector;
    const double *const full = vector;
    switch (type) {
    case STARCG_FLOAT: return (starcg_scalar){single[i], 0};
    case STARCG_DOUBLE: return (starcg_scalar){full[i], 0};
    case STARCG_COMPLEX_FLOAT: return (starcg_scalar){single[2 * i], single[2 * i + 1]};
    default: return (starcg_scalar){full[2 * i], full[2 * i + 1]};
    }
}

/* Sets element i, rounded to the type. */
static inline void set_vector_element(starcg_type type, void *vector, int64_t i, starcg_scalar value)
{
    float *const single = vector;
    double *const full = vector;
    switch (type) {
    case STARCG_FLOAT: single[i] = (float)value.re; break;
    case STARCG_DOUBLE: full[i] = value.re; break;
    case STARCG_COMPLEX_FLOAT: single[2 * i] = (float)value.re, single[2 * i + 1] = (float)value.im; break;
    default: full[2 * i] = value.re, full[2 * i + 1] = value.im;
    }
}

static inline void csr_put(starcg_matrix *matrix, int64_t at, int32_t column, starcg_scalar value)
{
    matrix->columns[at] = column;
    set_vector_element(double_type(matrix->parts), matrix->values, at, value);
}

/* Row `row` of A x, in double. */
starcg_scalar csr_row_product(const starcg_matrix *matrix, int64_t row, starcg_type type, const void *x);

/* x has an element for each column, and y for each own row. */
void csr_multiply(const starcg_matrix *matrix, starcg_type type, const void *x, void *y);

#endif
