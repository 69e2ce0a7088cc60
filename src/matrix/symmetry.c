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

/* As csr_find, but it looks first at the place `guess`. */
static inline int64_t find_near(const starcg_matrix *matrix, int64_t row, int64_t column, int64_t guess)
{
    if (guess >= matrix->starts[row] && guess < matrix->starts[row + 1] && matrix->columns[guess] == column)
        return guess;
    return csr_find(matrix, row, column);
}

static void read_diagonal(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const starcg_matrix *const matrix = search->matrix;
    for (int64_t row = begin; row < end; row++) {
        const int64_t at = find_near(matrix, row, row, (matrix->starts[row] + matrix->starts[row + 1]) / 2);
        search->diagonal[row] = at >= 0 ? csr_value(matrix, at).re : 0;
    }
}

double *diagonal_of(const starcg_matrix *matrix)
{
    const int64_t count = min64(matrix->rows, matrix->cols);
    struct search search = {matrix, allocate(count, sizeof(double)), 0, NULL};
    if (search.diagonal != NULL)
        parallel_for(count, count > 256 * (int64_t)ROW_GRAIN ? 16 * ROW_GRAIN : ROW_GRAIN, read_diagonal, &search);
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

struct comparison {
    const starcg_matrix *matrix;
    _Atomic bool differs;
    _Atomic int64_t surplus; /* of entries below the diagonal over those above */
};

/* Compares the entries from the diagonal on with their images, each of which is likely to lie as far from the end of
 * its row as the entry does from the start of its own. */
static void compare_mirrors(void *context, int64_t begin, int64_t end)
{
    struct comparison *const comparison = context;
    const starcg_matrix matrix = {.parts = comparison->matrix->parts,
                                  .starts = comparison->matrix->starts,
                                  .columns = comparison->matrix->columns,
                                  .values = comparison->matrix->values};
    int64_t surplus = 0;
    bool differs = comparison->differs;
    for (int64_t row = begin; row < end && !differs; row++) {
        int64_t at = matrix.starts[row + 1] - 1;
        for (; at >= matrix.starts[row] && matrix.columns[at] >= row && !differs; at--) {
            const int64_t column = matrix.columns[at],
                          image =
                              find_near(&matrix, column, row, matrix.starts[column] + matrix.starts[row + 1] - 1 - at);
            differs = image < 0 || csr_value(&matrix, at).re - csr_value(&matrix, image).re != 0 ||
                      csr_value(&matrix, at).im + csr_value(&matrix, image).im != 0;
            surplus -= column > row;
        }
        surplus += at + 1 - matrix.starts[row];
    }
    comparison->surplus += surplus;
    if (differs)
        comparison->differs = true;
}

bool is_exactly_hermitian(const starcg_matrix *matrix)
{
    struct comparison comparison = {matrix, matrix->rows != matrix->cols, 0};
    parallel_for(matrix->rows, ROW_GRAIN, compare_mirrors, &comparison);
    return !comparison.differs && comparison.surplus == 0;
}
