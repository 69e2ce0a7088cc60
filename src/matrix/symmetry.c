#include "matrix/symmetry.h"

#include <math.h>

#include "base/memory.h"
#include "base/parallel.h"

/* Asymmetry up to this, times the geometric mean of the two diagonal entries, is rounding. */
static const double ASYMMETRY = 1e-12;

struct search {
    const starcg_matrix *matrix;
    double *diagonal;
    _Atomic int64_t fault; /* the first entry found, or INT64_MAX */
    const bool *dirichlet;
};

static void read_diagonal(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    for (int64_t row = begin; row < end; row++)
        search->diagonal[row] = csr_entry(search->matrix, row, row).re;
}

double *diagonal_of(const starcg_matrix *matrix)
{
    const int64_t count = min64(matrix->rows, matrix->cols);
    struct search search = {matrix, allocate(count, sizeof(double)), 0, NULL};
    if (search.diagonal != NULL)
        parallel_for(count, ROW_GRAIN, read_diagonal, &search);
    return search.diagonal;
}

/* Also finds what is not finite, whose difference from anything is never small. */
static void find_asymmetry(void *context, int64_t begin, int64_t end)
{
    struct search *const search = context;
    const starcg_matrix *const matrix = search->matrix;
    for (int64_t row = begin; row < end && matrix->starts[row] < search->fault; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const int64_t column = matrix->columns[at];
            const struct entry a = csr_value(matrix, at), mirror = csr_entry(matrix, column, row);
            const double re = a.re - mirror.re, im = a.im + mirror.im;
            if ((re == 0 && im == 0) || (search->dirichlet != NULL && row != column && isfinite(re) && isfinite(im) &&
                                         (search->dirichlet[row] || search->dirichlet[column])))
                continue;
            if (!(hypot(re, im) <=
                  ASYMMETRY * sqrt(fabs(search->diagonal[row])) * sqrt(fabs(search->diagonal[column])))) {
                atomic_lower(&search->fault, at);
                return;
            }
        }
}

int64_t first_asymmetry(const starcg_matrix *matrix, double *diagonal, const bool *dirichlet)
{
    struct search search = {matrix, diagonal, INT64_MAX, dirichlet};
    parallel_for(matrix->rows, ROW_GRAIN / 4, find_asymmetry, &search);
    return search.fault;
}

static void find_inexact_mirror(void *context, int64_t begin, int64_t end)
{
    struct search *const search = context;
    const starcg_matrix *const matrix = search->matrix;
    for (int64_t row = begin; row < end && search->fault == INT64_MAX; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const int64_t image = csr_find(matrix, matrix->columns[at], row);
            const struct entry a = csr_value(matrix, at);
            if (image < 0 || a.re != csr_value(matrix, image).re || a.im != -csr_value(matrix, image).im)
                search->fault = at;
        }
}

bool is_exactly_hermitian(const starcg_matrix *matrix)
{
    struct search search = {matrix, NULL, matrix->rows == matrix->cols ? INT64_MAX : 0, NULL};
    parallel_for(matrix->rows, ROW_GRAIN, find_inexact_mirror, &search);
    return search.fault == INT64_MAX;
}
