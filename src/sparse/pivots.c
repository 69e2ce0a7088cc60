#include "sparse/pivots.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

struct job {
    const struct csr *matrix;
    int64_t first_row;
    struct diagonal *diagonal;
    bool own_signs;
    double *primal; /* |a_ii|, or 0 for a constraint */
};

static double magnitude(starcg_scalar value)
{
    return hypot(value.re, value.im);
}

static void find_primal_rows(void *context, int64_t begin, int64_t end)
{
    const struct job *const job = context;
    for (int64_t row = job->first_row + begin; row < job->first_row + end; row++) {
        const starcg_scalar own = csr_entry(job->matrix, row, row);
        const bool loses_sign = !job->own_signs && own.im == 0 && (own.re < 0) != job->diagonal->negative;
        job->primal[row] = loses_sign ? 0 : magnitude(own);
    }
}

/* A constraint that meets no primal unknown gets the size of its largest entry, and an empty row 1. */
static double schur_pivot(const struct job *job, int64_t row, double own)
{
    const struct csr *const matrix = job->matrix;
    double sum = own, largest = 0;
    for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
        const double size = magnitude(csr_value(matrix, at)), other = job->primal[matrix->columns[at]];
        sum += other > 0 ? size * (size / other) : 0;
        largest = fmax(largest, size);
    }
    return sum > 0 && sum <= DBL_MAX ? sum : largest > 0 ? fmin(largest, DBL_MAX) : 1;
}

static void find_pivots(void *context, int64_t begin, int64_t end)
{
    const struct job *const job = context;
    const struct diagonal *const diagonal = job->diagonal;
    for (int64_t row = job->first_row + begin; row < job->first_row + end; row++) {
        if (diagonal->dirichlet != NULL && diagonal->dirichlet[row])
            continue;
        const starcg_scalar own = csr_entry(job->matrix, row, row);
        const double size =
            job->primal[row] > 0 ? fmin(job->primal[row], DBL_MAX) : schur_pivot(job, row, magnitude(own));
        diagonal->values[row] = (job->own_signs && own.re != 0 ? own.re < 0 : diagonal->negative) ? -size : size;
    }
}

starcg_status set_pivots(const starcg_matrix *matrix, bool own_signs, struct diagonal *diagonal)
{
    struct job job = {&matrix->csr, own_range(matrix).begin, diagonal, own_signs,
                      allocate(matrix->csr.rows, sizeof(double))};
    if (job.primal == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(own_rows(matrix), ROW_GRAIN, find_primal_rows, &job);
    const starcg_status status = index_map_share(map_of(matrix), job.primal, 1, sizeof(double));
    if (status == STARCG_OK)
        parallel_for(own_rows(matrix), ROW_GRAIN, find_pivots, &job);
    free(job.primal);
    TRY(status);
    TRY(index_map_share(map_of(matrix), diagonal->values, 1, sizeof(double)));
    return measure_diagonal(matrix, diagonal, NULL);
}
