/* A CSR matrix in a GPU's memory, with ascending, distinct columns. It never changes, and counts its holders. */
#ifndef STARCG_SPARSE_GPU_ROWS_H
#define STARCG_SPARSE_GPU_ROWS_H

#include "kernel/setup/checks.h"
#include "kernel/setup/vectors.h"
#include "sparse/csr.h"

struct gpu_rows {
    _Atomic int32_t holders;
    int32_t gpu;      /* the CUDA device */
    struct rows rows; /* with a scale of 1 */
    double *diagonal; /* the real parts; NULL unless the matrix is square */
    bool borrows_columns, borrows_values;
};

/* Its bytes. */
static inline double gpu_rows_bytes(const struct csr *matrix)
{
    return csr_bytes(2 * (double)matrix->rows, (double)matrix->starts[matrix->rows], matrix->parts);
}

/* A copy of a host's matrix. *made is NULL, or a copy of the same pattern that has dropped its values, which this takes
 * over. */
starcg_status gpu_rows_upload(const struct csr *matrix, int32_t gpu, struct gpu_rows **made);

/* For an upload with one holder. */
void gpu_rows_drop_values(struct gpu_rows *rows);

/* From the caller's arrays on that GPU. `shape` has the sizes and the checked row starts, and `given` all but `made`
 * and `irregular`. If the columns are irregular, *made stays NULL. */
starcg_status gpu_rows_import(const struct csr *shape, int32_t gpu, struct importing given, bool borrows,
                              struct gpu_rows **made);

/* Fills arrays in host memory. */
starcg_status gpu_rows_download(const struct gpu_rows *rows, int32_t *columns, double *values);

/* For the caller to free. */
starcg_status gpu_rows_diagonal(const struct gpu_rows *rows, double **diagonal);

/* Compares each entry of a square matrix with its mirror image. *fault gets the position of the first that is not
 * finite or differs by more than rounding, or -1. */
starcg_status gpu_rows_compare_mirrors(const struct gpu_rows *rows, bool conjugate, int64_t *fault, bool *exact);

/* For two with the same row starts, on one GPU. */
starcg_status gpu_rows_compare_columns(const struct gpu_rows *first, const struct gpu_rows *second, bool *same);

/* The sums of the call's two kinds of squares. It needs the type, the vectors, the factor and the scale. */
starcg_status gpu_rows_residual(const struct gpu_rows *rows, struct row_residuals call, double *plain,
                                double *over_diagonal);

/* NULL is allowed in both. */
struct gpu_rows *gpu_rows_hold(struct gpu_rows *rows);
void gpu_rows_release(struct gpu_rows *rows);

#endif
