#include "sparse/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/symmetry.h"

static const char *show(char *text, size_t size, const struct csr *matrix, starcg_scalar value)
{
    if (matrix->parts == 2)
        snprintf(text, size, "%.15g%+.15gi", value.re, value.im);
    else
        snprintf(text, size, "%.15g", value.re);
    return text;
}

struct search {
    const struct csr *matrix;
    bool *dirichlet;
};

static void find_dirichlet_rows(void *context, int64_t begin, int64_t end)
{
    const struct search *const search = context;
    const struct csr *const matrix = search->matrix;
    for (int64_t row = begin; row < end; row++) {
        int64_t at = matrix->starts[row];
        while (at < matrix->starts[row + 1] && (matrix->columns[at] == row || is_zero(csr_value(matrix, at))))
            at++;
        search->dirichlet[row] = at == matrix->starts[row + 1];
    }
}

static starcg_status find_one_triangle(const starcg_matrix *matrix, bool *one_triangle)
{
    bool below = false, above = false;
    for (int64_t row = 0; row < matrix->csr.rows && !(below && above); row++)
        for (int64_t at = matrix->csr.starts[row]; at < matrix->csr.starts[row + 1]; at++) {
            below = below || (matrix->csr.columns[at] < row && !is_zero(csr_value(&matrix->csr, at)));
            above = above || (matrix->csr.columns[at] > row && !is_zero(csr_value(&matrix->csr, at)));
        }
    TRY(ranks_any(map_of(matrix)->ranks, &below));
    TRY(ranks_any(map_of(matrix)->ranks, &above));
    *one_triangle = below != above;
    return STARCG_OK;
}

static starcg_status refuse_entry(const starcg_matrix *matrix, const struct asymmetry *fault, bool one_triangle)
{
    const int64_t row = fault->row, column = fault->column;
    const starcg_scalar a = fault->value, mirror = fault->image;
    const bool finite = isfinite(a.re) && isfinite(a.im);
    char first[64], second[64];
    show(first, sizeof first, &matrix->csr, a);
    show(second, sizeof second, &matrix->csr, mirror);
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
        matrix->csr.parts == 2 ? "Hermitian" : "symmetric", row + 1, column + 1, first, column + 1, row + 1, second,
        one_triangle ? (row > column ? "; only one triangle is stored, and --triangle lower mirrors it"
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
    int64_t first_row;
    _Atomic int64_t negatives, positives, first_zero;
    _Atomic double largest, negated_smallest;
};

static void tally_rows(void *context, int64_t begin, int64_t end)
{
    struct tally *const tally = context;
    const double *const values = tally->diagonal->values;
    int64_t negatives = 0, signed_rows = 0;
    double smallest = INFINITY, largest = 0;
    for (int64_t row = tally->first_row + begin; row < tally->first_row + end; row++) {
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

/* Sets the extremes and the sign, and refuses a zero. */
static starcg_status measure_diagonal(const starcg_matrix *matrix, struct diagonal *diagonal, bool *mixed)
{
    struct tally tally = {diagonal, own_range(matrix).begin, 0, 0, INT64_MAX, 0, -INFINITY};
    parallel_for(own_rows(matrix), 16 * (int64_t)ROW_GRAIN, tally_rows, &tally);
    if (tally.first_zero != INT64_MAX)
        return FAIL(STARCG_INVALID, "the diagonal in row %" PRId64 " is zero or missing; CG needs a definite matrix",
                    global_index(map_of(matrix), tally.first_zero) + 1);
    double signs[] = {(double)tally.negatives, (double)tally.positives},
           extremes[] = {tally.negated_smallest, tally.largest};
    TRY(ranks_combine(map_of(matrix)->ranks, signs, 2, COMBINE_SUM));
    TRY(ranks_combine(map_of(matrix)->ranks, extremes, 2, COMBINE_MAX));
    diagonal->smallest = -extremes[0];
    diagonal->largest = extremes[1];
    diagonal->negative = signs[0] > signs[1];
    *mixed = signs[0] > 0 && signs[1] > 0;
    return STARCG_OK;
}

starcg_status check_diagonal(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    const double *const values = diagonal->values;
    bool mixed = false;
    TRY(measure_diagonal(matrix, diagonal, &mixed));
    for (int64_t row = own_range(matrix).begin; mixed && row < own_range(matrix).end; row++)
        if ((values[row] < 0) != diagonal->negative && !has_free_sign(diagonal, row))
            return FAIL(STARCG_INVALID,
                        "the diagonal in row %" PRId64 " is %.15g while in other rows it is %s, so the matrix is "
                        "indefinite; CG needs a definite one (MINRES does not)",
                        global_index(map_of(matrix), row) + 1, values[row],
                        diagonal->negative ? "negative" : "positive");
    return STARCG_OK;
}

/* In a diagonal matrix, no row is singled out. */
static starcg_status mark_dirichlet_rows(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    diagonal->dirichlet = allocate(matrix->csr.rows, sizeof(bool));
    if (diagonal->dirichlet == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(matrix->csr.rows, ROW_GRAIN, find_dirichlet_rows, &(struct search){&matrix->csr, diagonal->dirichlet});
    bool coupled = memchr(diagonal->dirichlet, 0, (size_t)matrix->csr.rows) != NULL;
    TRY(ranks_any(map_of(matrix)->ranks, &coupled));
    if (coupled)
        return index_map_share(map_of(matrix), diagonal->dirichlet, 1, sizeof(bool));
    free(diagonal->dirichlet);
    diagonal->dirichlet = NULL;
    return STARCG_OK;
}

/* `anywhere` tells whether some rank has found one. */
static starcg_status find_fault(const starcg_matrix *matrix, const struct diagonal *diagonal, struct asymmetry *fault,
                                bool *anywhere)
{
    *fault = (struct asymmetry){.found = false};
    if (!diagonal->exactly_hermitian)
        *fault = first_asymmetry(&matrix->csr, map_of(matrix), diagonal->values, diagonal->dirichlet);
    TRY(find_border_asymmetry(&matrix->csr, map_of(matrix), diagonal->values, diagonal->dirichlet, fault));
    *anywhere = fault->found;
    return ranks_any(map_of(matrix)->ranks, anywhere);
}

starcg_status check_for_cg(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    struct asymmetry fault;
    bool faulty = false, one_triangle = false, mixed = false;
    *diagonal = (struct diagonal){0};
    TRY(matrix_check_stored(matrix));
    if (matrix->csr.rows != matrix->csr.cols)
        return FAIL(STARCG_INVALID, "the matrix is %" PRId64 " x %" PRId64 ", but CG needs a square one",
                    matrix->csr.rows, matrix->csr.cols);
    if (total_rows(matrix) == 0)
        return FAIL(STARCG_INVALID, "the matrix is empty: it has no rows");
    if (matrix->attachments.pattern)
        return FAIL(STARCG_INVALID, "the file holds only a pattern, with no values to solve with");
    diagonal->values = diagonal_of(&matrix->csr);
    if (diagonal->values == NULL)
        return STARCG_NO_MEMORY;
    TRY(index_map_share(map_of(matrix), diagonal->values, 1, sizeof(double)));
    diagonal->exactly_hermitian = is_exactly_hermitian_block(&matrix->csr, own_range(matrix));
    TRY(find_fault(matrix, diagonal, &fault, &faulty));
    TRY(faulty ? find_one_triangle(matrix, &one_triangle) : measure_diagonal(matrix, diagonal, &mixed));
    if (!faulty && !mixed)
        return STARCG_OK;
    if (!one_triangle) {
        TRY(mark_dirichlet_rows(matrix, diagonal));
        TRY(find_fault(matrix, diagonal, &fault, &faulty));
    }
    TRY(ranks_vote(map_of(matrix)->ranks, fault.found ? refuse_entry(matrix, &fault, one_triangle) : STARCG_OK));
    return check_diagonal(matrix, diagonal);
}
