#include "matrix/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "matrix/symmetry.h"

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

struct search {
    const starcg_matrix *matrix;
    bool *dirichlet;
};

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

struct tally {
    const struct diagonal *diagonal;
    _Atomic int64_t negatives, positives, first_zero;
    _Atomic double largest, negated_smallest;
};

static void tally_rows(void *context, int64_t begin, int64_t end)
{
    struct tally *const tally = context;
    const double *const values = tally->diagonal->values;
    int64_t negatives = 0, signed_rows = 0;
    double smallest = INFINITY, largest = 0;
    for (int64_t row = begin; row < end; row++) {
        const double size = fabs(values[row]);
        const bool counts = !has_free_sign(tally->diagonal, row);
        if (size == 0)
            atomic_lower(&tally->first_zero, row);
        negatives += counts && values[row] < 0;
        signed_rows += counts;
        smallest = size < smallest ? size : smallest;
        largest = size > largest ? size : largest;
    }
    tally->negatives += negatives;
    tally->positives += signed_rows - negatives;
    atomic_raise(&tally->largest, largest);
    atomic_raise(&tally->negated_smallest, -smallest);
}

starcg_status check_diagonal(int64_t rows, struct diagonal *diagonal)
{
    const double *const values = diagonal->values;
    struct tally tally = {diagonal, 0, 0, INT64_MAX, 0, -INFINITY};
    parallel_for(rows, 16 * (int64_t)ROW_GRAIN, tally_rows, &tally);
    if (tally.first_zero != INT64_MAX)
        return FAIL(STARCG_INVALID, "the diagonal in row %" PRId64 " is zero or missing; CG needs a definite matrix",
                    tally.first_zero + 1);
    diagonal->smallest = -tally.negated_smallest;
    diagonal->largest = tally.largest;
    diagonal->negative = tally.negatives > tally.positives;
    for (int64_t row = 0; tally.negatives > 0 && tally.positives > 0 && row < rows; row++)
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
    parallel_for(matrix->rows, ROW_GRAIN, find_dirichlet_rows, &(struct search){matrix, diagonal->dirichlet});
    if (memchr(diagonal->dirichlet, 0, (size_t)matrix->rows) == NULL) {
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
    diagonal->exactly_hermitian = is_exactly_hermitian(matrix);
    int64_t fault = diagonal->exactly_hermitian ? INT64_MAX : first_asymmetry(matrix, diagonal->values, NULL);
    if (fault == INT64_MAX && check_diagonal(matrix->rows, diagonal) == STARCG_OK)
        return STARCG_OK;
    if (fault != INT64_MAX ? !holds_one_triangle(matrix) : has_mixed_signs(diagonal->values, matrix->rows)) {
        TRY(mark_dirichlet_rows(matrix, diagonal));
        fault = first_asymmetry(matrix, diagonal->values, diagonal->dirichlet);
    }
    return fault != INT64_MAX ? refuse_entry(matrix, fault) : check_diagonal(matrix->rows, diagonal);
}
