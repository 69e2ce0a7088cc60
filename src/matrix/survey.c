#include "matrix/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "matrix/array.h"

/* Asymmetry up to this, times the geometric mean of the two diagonal entries, is rounding. */
static const double ASYMMETRY = 1e-12;

struct search {
    const starcg_matrix *matrix;
    double *diagonal;
    _Atomic int64_t fault; /* the first entry found, or INT64_MAX */
    bool *dirichlet;
};

static void read_diagonal(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    for (int64_t row = begin; row < end; row++)
        search->diagonal[row] = csr_entry(search->matrix, row, row).re;
}

static double *diagonal_of(const starcg_matrix *matrix)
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

/* The first stored entry that differs from its mirror image, or INT64_MAX. */
static int64_t first_asymmetry(const starcg_matrix *matrix, double *diagonal, bool *dirichlet)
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

static const char *show(char *text, size_t size, const starcg_matrix *matrix, struct entry value)
{
    if (matrix->parts == 2)
        snprintf(text, size, "%.15g%+.15gi", value.re, value.im);
    else
        snprintf(text, size, "%.15g", value.re);
    return text;
}

static bool is_zero(struct entry value)
{
    return value.re == 0 && value.im == 0;
}

static void find_dirichlet_rows(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const starcg_matrix *const matrix = search->matrix;
    for (int64_t row = begin; row < end; row++) {
        int64_t at = matrix->starts[row];
        while (at < matrix->starts[row + 1] && (matrix->columns[at] == row || is_zero(csr_value(matrix, at))))
            at++;
        search->dirichlet[row] = at == matrix->starts[row + 1];
    }
}

static bool holds_one_triangle(const starcg_matrix *matrix)
{
    bool below = false, above = false;
    for (int64_t row = 0; row < matrix->rows && !(below && above); row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            below = below || (matrix->columns[at] < row && !is_zero(csr_value(matrix, at)));
            above = above || (matrix->columns[at] > row && !is_zero(csr_value(matrix, at)));
        }
    return below != above;
}

static starcg_status refuse_entry(const starcg_matrix *matrix, int64_t at)
{
    int64_t row = 0;
    while (matrix->starts[row + 1] <= at)
        row++;
    const int64_t column = matrix->columns[at];
    const struct entry a = csr_value(matrix, at), mirror = csr_entry(matrix, column, row);
    const bool finite = isfinite(a.re) && isfinite(a.im);
    char first[64], second[64];
    show(first, sizeof first, matrix, a);
    show(second, sizeof second, matrix, mirror);
    if (!finite || !isfinite(mirror.re) || !isfinite(mirror.im))
        return FAIL(STARCG_INVALID, "entry (%" PRId64 ", %" PRId64 ") is %s, which is not finite",
                    (finite ? column : row) + 1, (finite ? row : column) + 1, finite ? second : first);
    if (row == column)
        return FAIL(STARCG_INVALID,
                    "the matrix is not Hermitian: the diagonal in row %" PRId64 " is %s, which is not real", row + 1,
                    first);
    return FAIL(
        STARCG_INVALID,
        "the matrix is not %s: entry (%" PRId64 ", %" PRId64 ") is %s but entry (%" PRId64 ", %" PRId64 ") is %s%s",
        matrix->parts == 2 ? "Hermitian" : "symmetric", row + 1, column + 1, first, column + 1, row + 1, second,
        holds_one_triangle(matrix) ? (row > column ? "; only one triangle is stored, and --triangle lower mirrors it"
                                                   : "; only one triangle is stored, and --triangle upper mirrors it")
                                   : "");
}

void diagonal_free(struct diagonal *diagonal)
{
    free(diagonal->values);
    free(diagonal->dirichlet);
}

static bool has_free_sign(const struct diagonal *diagonal, int64_t row)
{
    return diagonal->dirichlet != NULL && diagonal->dirichlet[row];
}

starcg_status check_diagonal(int64_t rows, struct diagonal *diagonal)
{
    const double *const values = diagonal->values;
    int64_t negatives = 0, positives = 0;
    diagonal->smallest = INFINITY;
    diagonal->largest = 0;
    for (int64_t row = 0; row < rows; row++) {
        const double size = fabs(values[row]);
        if (size == 0)
            return FAIL(STARCG_INVALID,
                        "the diagonal in row %" PRId64 " is zero or missing; CG needs a definite matrix", row + 1);
        *(values[row] < 0 ? &negatives : &positives) += !has_free_sign(diagonal, row);
        diagonal->smallest = size < diagonal->smallest ? size : diagonal->smallest;
        diagonal->largest = size > diagonal->largest ? size : diagonal->largest;
    }
    diagonal->negative = negatives > positives;
    for (int64_t row = 0; negatives > 0 && row < rows; row++)
        if ((values[row] < 0) != diagonal->negative && !has_free_sign(diagonal, row))
            return FAIL(STARCG_INVALID,
                        "the diagonal in row %" PRId64 " is %.15g while in other rows it is %s, so the matrix is "
                        "indefinite; CG needs a definite one (MINRES does not)",
                        row + 1, values[row], diagonal->negative ? "negative" : "positive");
    return STARCG_OK;
}

static bool has_mixed_signs(const double *values, int64_t rows)
{
    bool mixed = false;
    for (int64_t row = 0; row < rows; row++)
        mixed |= (values[row] < 0) != (values[0] < 0);
    return mixed;
}

/* In a diagonal matrix, no row is singled out. */
static starcg_status mark_dirichlet_rows(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    diagonal->dirichlet = allocate(matrix->rows, sizeof(bool));
    if (diagonal->dirichlet == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(matrix->rows, ROW_GRAIN, find_dirichlet_rows, &(struct search){matrix, NULL, 0, diagonal->dirichlet});
    if (memchr(diagonal->dirichlet, false, (size_t)matrix->rows) == NULL) {
        free(diagonal->dirichlet);
        diagonal->dirichlet = NULL;
    }
    return STARCG_OK;
}

starcg_status check_for_cg(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    *diagonal = (struct diagonal){0};
    if (matrix->rows != matrix->cols)
        return FAIL(STARCG_INVALID, "the matrix is %" PRId64 " x %" PRId64 ", but CG needs a square one", matrix->rows,
                    matrix->cols);
    if (matrix->rows == 0)
        return FAIL(STARCG_INVALID, "the matrix is empty: it has no rows");
    if (matrix->pattern)
        return FAIL(STARCG_INVALID, "the file holds only a pattern, with no values to solve with");
    diagonal->values = diagonal_of(matrix);
    if (diagonal->values == NULL)
        return STARCG_NO_MEMORY;
    int64_t fault = first_asymmetry(matrix, diagonal->values, NULL);
    if (fault != INT64_MAX ? !holds_one_triangle(matrix) : has_mixed_signs(diagonal->values, matrix->rows)) {
        TRY(mark_dirichlet_rows(matrix, diagonal));
        fault = first_asymmetry(matrix, diagonal->values, diagonal->dirichlet);
    }
    return fault != INT64_MAX ? refuse_entry(matrix, fault) : check_diagonal(matrix->rows, diagonal);
}

static double frobenius_norm(const starcg_matrix *matrix)
{
    const int64_t count = matrix->starts[matrix->rows] * matrix->parts;
    double largest = 0, sum = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(matrix->values[i]) > largest ? fabs(matrix->values[i]) : largest;
    for (int64_t i = 0; i < count && largest > 0; i++)
        sum += (matrix->values[i] / largest) * (matrix->values[i] / largest);
    return largest * sqrt(sum);
}

static starcg_status is_symmetric(const starcg_matrix *matrix, double *value)
{
    double *const diagonal = diagonal_of(matrix);
    if (diagonal == NULL)
        return STARCG_NO_MEMORY;
    *value = matrix->rows == matrix->cols && first_asymmetry(matrix, diagonal, NULL) == INT64_MAX;
    free(diagonal);
    return STARCG_OK;
}

/* The least (sign 1) or greatest (sign -1) row length or diagonal entry; 0 if there is none. */
static double extreme(const starcg_matrix *matrix, bool of_diagonal, double sign)
{
    const int64_t count = of_diagonal ? min64(matrix->rows, matrix->cols) : matrix->rows;
    double found = 0;
    for (int64_t row = 0; row < count; row++) {
        const double value =
            of_diagonal ? csr_entry(matrix, row, row).re : (double)(matrix->starts[row + 1] - matrix->starts[row]);
        found = row == 0 || sign * value < sign * found ? value : found;
    }
    return found;
}

starcg_status starcg_matrix_number(const starcg_matrix *matrix, const char *name, double *value)
{
    REQUIRE(matrix && name && value);
    const int32_t range = find_choice("min_row_length|max_row_length|min_diagonal|max_diagonal", name);
    if (find_choice("rows|cols|complex|matrix_free|rhs_columns|coordinate_columns", name) < 0)
        TRY(csr_check_stored(matrix));
    if (strcmp(name, "symmetric") == 0)
        return is_symmetric(matrix, value);
    if (range >= 0 || strcmp(name, "frobenius_norm") == 0) {
        *value = range >= 0 ? extreme(matrix, range >= 2, range % 2 ? -1 : 1) : frobenius_norm(matrix);
        return STARCG_OK;
    }
    const struct named_number table[] = {
        {"rows", (double)matrix->rows},
        {"cols", (double)matrix->cols},
        {"nonzeros", matrix->starts != NULL ? (double)matrix->starts[matrix->rows] : 0},
        {"matrix_free", matrix->matrix_free != NULL},
        {"complex", matrix->parts == 2},
        {"pattern", matrix->pattern},
        {"rhs_columns", matrix->rhs != NULL ? (double)matrix->rhs->columns : 0},
        {"coordinate_columns", matrix->coordinates != NULL ? (double)matrix->coordinates->columns : 0},
        {NULL, 0},
    };
    return find_number(table, name, value);
}
