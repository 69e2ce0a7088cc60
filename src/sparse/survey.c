#include "sparse/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/recycling.h"
#include "sparse/gpu_rows.h"
#include "sparse/one_triangle.h"
#include "sparse/pivots.h"
#include "sparse/row_sample.h"
#include "sparse/row_scaling.h"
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
        const starcg_scalar own = at == matrix->starts[row + 1] ? csr_entry(matrix, row, row) : (starcg_scalar){0, 0};
        search->dirichlet[row] = own.re != 0 && own.im == 0;
    }
}

static const char *likely_cause(const starcg_matrix *matrix, const struct asymmetry *fault, bool one_triangle)
{
    const int64_t row = local_index(map_of(matrix), fault->row);
    if (one_triangle && matrix->csr.parts == 2)
        return fault->row > fault->column
                   ? "; only one triangle is stored, and --triangle lower (Hermitian) or lower-symmetric mirrors it"
                   : "; only one triangle is stored, and --triangle upper (Hermitian) or upper-symmetric mirrors it";
    if (one_triangle)
        return fault->row > fault->column ? "; only one triangle is stored, and --triangle lower mirrors it"
                                          : "; only one triangle is stored, and --triangle upper mirrors it";
    return matrix->csr.parts == 1 && index_map_owns(map_of(matrix), row) && fault->image.re != 0 &&
                   has_scaled_rows(matrix, row)
               ? "; its rows seem to be scaled, as by cell volumes, and multiplying each row of A and b by its volume "
                 "would make it symmetric"
               : "";
}

static starcg_status refuse_entry(const starcg_matrix *matrix, const struct asymmetry *fault, bool conjugate,
                                  bool one_triangle)
{
    const int64_t row = fault->row, column = fault->column;
    char first[64], second[64];
    show(first, sizeof first, &matrix->csr, fault->value);
    show(second, sizeof second, &matrix->csr, fault->image);
    if (row == column)
        return FAIL(STARCG_INVALID,
                    "the matrix is not Hermitian: the diagonal in row %" PRId64 " is %s, which is not real", row + 1,
                    first);
    return FAIL(STARCG_INVALID,
                "the matrix is not %s: entry (%" PRId64 ", %" PRId64 ") is %s but entry (%" PRId64 ", %" PRId64
                ") is %s%s",
                matrix->csr.parts == 2 && conjugate ? "Hermitian" : "symmetric", row + 1, column + 1, first, column + 1,
                row + 1, second, likely_cause(matrix, fault, one_triangle));
}

static starcg_status check_finite(const starcg_matrix *matrix)
{
    const struct csr *const csr = &matrix->csr;
    char text[64];
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = csr->starts[row]; at < csr->starts[row + 1]; at++)
            if (!isfinite(csr_value(csr, at).re) || !isfinite(csr_value(csr, at).im))
                return FAIL(STARCG_INVALID, "entry (%" PRId64 ", %" PRId64 ") is %s, which is not finite",
                            global_index(map_of(matrix), row) + 1, global_index(map_of(matrix), csr->columns[at]) + 1,
                            show(text, sizeof text, csr, csr_value(csr, at)));
    return STARCG_OK;
}

void diagonal_free(struct diagonal *diagonal)
{
    recycle(diagonal->values);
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
        const bool counts = size > 0 && !has_free_sign(tally->diagonal, row);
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

starcg_status measure_diagonal(const starcg_matrix *matrix, struct diagonal *diagonal, int64_t *first_zero)
{
    struct tally tally = {diagonal, own_range(matrix).begin, 0, 0, INT64_MAX, 0, -INFINITY};
    parallel_for(own_rows(matrix), 2 * (int64_t)ROW_GRAIN, tally_rows, &tally);
    double signs[] = {(double)tally.negatives, (double)tally.positives},
           extremes[] = {tally.negated_smallest, tally.largest};
    TRY(ranks_combine(map_of(matrix)->ranks, signs, 2, COMBINE_SUM));
    TRY(ranks_combine(map_of(matrix)->ranks, extremes, 2, COMBINE_MAX));
    diagonal->smallest = -extremes[0];
    diagonal->largest = extremes[1];
    diagonal->negative = signs[0] > signs[1];
    diagonal->mixed = signs[0] > 0 && signs[1] > 0;
    if (first_zero != NULL)
        *first_zero = tally.first_zero != INT64_MAX ? tally.first_zero : -1;
    return STARCG_OK;
}

/* Turns a refusal on any rank into the same text on all, and notes the property if there is none. */
static starcg_status note_property(const starcg_matrix *matrix, starcg_status refusal, uint32_t property,
                                   struct diagonal *diagonal, char *text, size_t size)
{
    const starcg_status agreed = ranks_vote(map_of(matrix)->ranks, refusal);
    if (agreed == STARCG_OK)
        diagonal->properties |= property;
    if (agreed == STARCG_INVALID)
        snprintf(text, size, "%s", starcg_last_error());
    return agreed == STARCG_INVALID ? STARCG_OK : agreed;
}

static starcg_status refuse_signs(const starcg_matrix *matrix, const struct diagonal *diagonal, int64_t first_zero)
{
    const double *const values = diagonal->values;
    if (first_zero >= 0)
        return FAIL(
            STARCG_INVALID,
            "the diagonal in row %" PRId64
            " is zero or missing, as for a Lagrange multiplier or another constraint, so the matrix is not definite",
            global_index(map_of(matrix), first_zero) + 1);
    for (int64_t row = own_range(matrix).begin; diagonal->mixed && row < own_range(matrix).end; row++)
        if ((values[row] < 0) != diagonal->negative && !has_free_sign(diagonal, row))
            return FAIL(
                STARCG_INVALID,
                "the diagonal in row %" PRId64 " is %.15g while in other rows it is %s, so the matrix is indefinite",
                global_index(map_of(matrix), row) + 1, values[row], diagonal->negative ? "negative" : "positive");
    return STARCG_OK;
}

static starcg_status survey_signs(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    int64_t first_zero = -1;
    TRY(measure_diagonal(matrix, diagonal, &first_zero));
    return note_property(matrix, refuse_signs(matrix, diagonal, first_zero), DEFINITE, diagonal, diagonal->not_definite,
                         sizeof diagonal->not_definite);
}

/* For a real matrix, the one test stands for both. If the rank's own square is known to pass, only its borders are
 * tested. */
static starcg_status survey_mirror(const starcg_matrix *matrix, bool conjugate, bool square_passes,
                                   struct diagonal *diagonal)
{
    const struct mirror_test test = {conjugate, diagonal->values, diagonal->dirichlet};
    const uint32_t property = matrix->csr.parts == 1 ? HERMITIAN | SYMMETRIC : conjugate ? HERMITIAN : SYMMETRIC;
    struct asymmetry fault = {.found = false};
    if (!square_passes)
        fault = first_asymmetry(&matrix->csr, map_of(matrix), test);
    TRY(find_border_asymmetry(&matrix->csr, map_of(matrix), test, &fault));
    return note_property(
        matrix, fault.found ? refuse_entry(matrix, &fault, conjugate, diagonal->one_triangle) : STARCG_OK, property,
        diagonal, conjugate ? diagonal->not_hermitian : diagonal->not_symmetric, sizeof diagonal->not_hermitian);
}

static void forget_dirichlet_rows(struct diagonal *diagonal)
{
    free(diagonal->dirichlet);
    diagonal->dirichlet = NULL;
}

/* In a diagonal matrix, no row is singled out. */
static starcg_status mark_dirichlet_rows(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    const struct range own = own_range(matrix);
    diagonal->dirichlet = allocate(matrix->csr.rows, sizeof(bool));
    if (diagonal->dirichlet == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(matrix->csr.rows, ROW_GRAIN, find_dirichlet_rows, &(struct search){&matrix->csr, diagonal->dirichlet});
    bool coupled = memchr(diagonal->dirichlet + own.begin, 0, (size_t)own_rows(matrix)) != NULL,
         any = memchr(diagonal->dirichlet + own.begin, 1, (size_t)own_rows(matrix)) != NULL;
    TRY(ranks_any(map_of(matrix)->ranks, &coupled));
    TRY(ranks_any(map_of(matrix)->ranks, &any));
    if (coupled && any)
        return index_map_share(map_of(matrix), diagonal->dirichlet, 1, sizeof(bool));
    forget_dirichlet_rows(diagonal);
    return STARCG_OK;
}

/* For a matrix that is not plainly Hermitian and definite. Without its Dirichlet rows it may still be. */
static starcg_status survey_closely(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    const bool plainly_hermitian = diagonal->properties & HERMITIAN;
    TRY(matrix_fetch(matrix));
    TRY(ranks_vote(map_of(matrix)->ranks, check_finite(matrix)));
    if (!plainly_hermitian)
        TRY(find_one_triangle(matrix, &diagonal->one_triangle));
    if (!diagonal->one_triangle)
        TRY(mark_dirichlet_rows(matrix, diagonal));
    diagonal->properties = LINEAR;
    TRY(survey_signs(matrix, diagonal));
    if (plainly_hermitian && !(diagonal->properties & DEFINITE))
        forget_dirichlet_rows(diagonal);
    if (!(diagonal->properties & DEFINITE))
        TRY(set_pivots(matrix, false, diagonal));
    TRY(survey_mirror(matrix, true, diagonal->exactly_hermitian, diagonal));
    return diagonal->properties & HERMITIAN || matrix->csr.parts == 1 ? STARCG_OK : set_pivots(matrix, false, diagonal);
}

/* Reads the diagonal too. */
static starcg_status match_images(const starcg_matrix *matrix, const struct gpu_rows *on_gpu, struct diagonal *diagonal,
                                  enum mirror_match *match)
{
    int64_t fault = -1;
    bool exact = false;
    if (on_gpu != NULL) {
        TRY(gpu_rows_diagonal(on_gpu, &diagonal->values));
        TRY(gpu_rows_compare_mirrors(on_gpu, true, &fault, &exact));
        *match = fault >= 0 ? MATCH_IN_DOUBT : exact ? MATCH_EXACT : MATCH_CLOSE;
        return fault >= 0 ? matrix_fetch(matrix) : STARCG_OK;
    }
    if ((diagonal->values = diagonal_of(&matrix->csr)) == NULL)
        return STARCG_NO_MEMORY;
    TRY(index_map_share(map_of(matrix), diagonal->values, 1, sizeof(double)));
    *match = match_mirror_images(&matrix->csr, own_range(matrix), diagonal->values);
    return STARCG_OK;
}

/* Fetches the two rows that the entry at this position and its image are in. */
static starcg_status describe_asymmetry(const starcg_matrix *matrix, int64_t at, struct asymmetry *fault)
{
    int32_t row = (int32_t)row_holding(&(struct rows){.count = matrix->csr.rows, .starts = matrix->csr.starts}, at);
    struct row_sample sample;
    starcg_status status = sample_rows(matrix, &row, 1, &sample);
    if (status == STARCG_OK) {
        const int64_t own = sampled_entries(&sample, 0).begin + at - matrix->csr.starts[row];
        *fault = (struct asymmetry){true, row, sample.csr.columns[own], csr_value(&sample.csr, own), {0, 0}};
    }
    row_sample_free(&sample);
    TRY(status);
    row = (int32_t)fault->column;
    if ((status = sample_rows(matrix, &row, 1, &sample)) == STARCG_OK)
        fault->image = csr_entry(&sample.csr, sample.is_copy ? 0 : row, fault->row);
    row_sample_free(&sample);
    return status;
}

/* Whether a complex matrix is its own transpose. */
static starcg_status survey_transpose(const starcg_matrix *matrix, const struct gpu_rows *on_gpu,
                                      struct diagonal *diagonal)
{
    struct asymmetry fault = {.found = false};
    int64_t at = -1;
    bool exact = false;
    if (!matrix->is_only_on_gpu)
        return survey_mirror(matrix, false, false, diagonal);
    TRY(gpu_rows_compare_mirrors(on_gpu, false, &at, &exact));
    if (at >= 0)
        TRY(describe_asymmetry(matrix, at, &fault));
    return note_property(matrix, fault.found ? refuse_entry(matrix, &fault, false, false) : STARCG_OK, SYMMETRIC,
                         diagonal, diagonal->not_symmetric, sizeof diagonal->not_symmetric);
}

starcg_status survey_matrix(const starcg_matrix *matrix, const struct gpu_rows *on_gpu, struct diagonal *diagonal)
{
    *diagonal = (struct diagonal){.properties = LINEAR};
    TRY(matrix_check_stored(matrix));
    if (matrix->csr.rows != matrix->csr.cols)
        return FAIL(STARCG_INVALID, "the matrix is %" PRId64 " x %" PRId64 ", but a solver needs a square one",
                    matrix->csr.rows, matrix->csr.cols);
    if (total_rows(matrix) == 0)
        return FAIL(STARCG_INVALID, "the matrix is empty: it has no rows");
    if (matrix->attachments.pattern)
        return FAIL(STARCG_INVALID, "the file holds only a pattern, with no values to solve with");
    enum mirror_match match = MATCH_IN_DOUBT;
    on_gpu = on_gpu != NULL ? on_gpu : matrix->on_gpu;
    TRY(match_images(matrix, on_gpu, diagonal, &match));
    diagonal->exactly_hermitian = match == MATCH_EXACT;
    TRY(survey_mirror(matrix, true, match != MATCH_IN_DOUBT, diagonal));
    if (diagonal->properties & HERMITIAN)
        TRY(survey_signs(matrix, diagonal));
    if (missing_property(diagonal, HERMITIAN_DEFINITE) != NULL)
        TRY(survey_closely(matrix, diagonal));
    if (matrix->csr.parts == 2)
        TRY(survey_transpose(matrix, on_gpu, diagonal));
    else
        memcpy(diagonal->not_symmetric, diagonal->not_hermitian, sizeof diagonal->not_symmetric);
    if ((diagonal->properties & (HERMITIAN | SYMMETRIC)) == SYMMETRIC) {
        const size_t used = strlen(diagonal->not_hermitian);
        snprintf(diagonal->not_hermitian + used, sizeof diagonal->not_hermitian - used,
                 "; it is complex symmetric, as with eddy currents or damped waves");
    }
    if (diagonal->properties & (HERMITIAN | SYMMETRIC))
        return STARCG_OK;
    forget_dirichlet_rows(diagonal);
    return set_pivots(matrix, true, diagonal);
}

const char *missing_property(const struct diagonal *diagonal, uint32_t wanted)
{
    const uint32_t missing = wanted & ~diagonal->properties;
    return missing & HERMITIAN   ? diagonal->not_hermitian
           : missing & SYMMETRIC ? diagonal->not_symmetric
           : missing & DEFINITE  ? diagonal->not_definite
                                 : NULL;
}
