/* What the constructors from arrays on the host and on a GPU share. */
#ifndef STARCG_SPARSE_IMPORT_H
#define STARCG_SPARSE_IMPORT_H

#include "sparse/gpu_rows.h"
#include "sparse/matrix.h"

static inline struct given_indices indices_of(const void *array, uint32_t flags)
{
    return (struct given_indices){array, (flags & STARCG_INDEX_64) != 0, (flags & STARCG_ONE_BASED) != 0};
}

/* Checks the starts of so many rows or, with STARCG_BY_COLUMNS, columns. They are in host memory. */
starcg_status check_given_starts(const void *starts, int64_t lines, uint32_t flags);

/* Makes a matrix with those starts and no entries yet. Free it after a failure too. */
starcg_status csr_with_starts(int64_t rows, int64_t cols, int32_t parts, struct given_indices starts,
                              struct csr *matrix);

/* The arguments of a constructor: `major` is the starts, the row indices or ELL's lengths, which may be NULL. */
struct given_matrix {
    enum { GIVEN_CSR, GIVEN_COO, GIVEN_ELL } format;
    int64_t rows, cols;
    int64_t count;        /* of triplets */
    int64_t width, pitch; /* of ELL */
    const void *major, *columns, *values;
    starcg_type type;
    uint32_t flags;
};

/* For STARCG_ON_DEVICE, once all but the arrays has been checked. */
starcg_status import_from_gpu(struct given_matrix given, starcg_matrix **matrix);

/* The GPU that holds an argument, which must be the one in *gpu unless that is negative. It waits for the program's
 * work on a GPU that it finds. */
starcg_status find_holding_gpu(const void *array, const char *name, int32_t *gpu);

#endif
