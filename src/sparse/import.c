/* Matrices from the caller's arrays. */
#include "sparse/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/recycling.h"
#include "sparse/assemble.h"

enum { START_GRAIN = 1 << 18 };

struct source {
    struct triplets triplets;
    starcg_type type;
    const void *values;
    uint32_t flags;
    bool below, above;
};

static int64_t integer_at(const struct source *source, const void *array, int64_t i)
{
    return given_integer(indices_of(array, source->flags), i);
}

static int64_t base_of(const struct source *source)
{
    return (source->flags & STARCG_ONE_BASED) != 0;
}

static int64_t index_at(const struct source *source, const void *array, int64_t i)
{
    return given_index(indices_of(array, source->flags), i);
}

static starcg_status start(struct source *source, int64_t rows, int64_t cols, starcg_type type, const void *values,
                           uint32_t flags, starcg_matrix **matrix)
{
    const bool triangle = flags & STARCG_ONE_TRIANGLE;
    *matrix = NULL;
    *source = (struct source){
        {.rows = rows, .cols = cols, .parts = type_parts(type), .mirror = triangle ? MIRROR_CONJUGATE : MIRROR_NONE},
        type,
        values,
        flags,
        false,
        false};
    TRY(check_floating(type));
    if (flags & STARCG_BY_COLUMNS)
        return FAIL(STARCG_INVALID, "STARCG_BY_COLUMNS is for starcg_matrix_from_csr");
    if (flags &
        ~(uint32_t)(STARCG_ONE_BASED | STARCG_INDEX_64 | STARCG_ONE_TRIANGLE | STARCG_BORROW | STARCG_ON_DEVICE))
        return FAIL(STARCG_INVALID, "the flags %#x are not all known", flags);
    if (rows < 0 || cols < 0 || rows > INT32_MAX || cols > INT32_MAX || (triangle && rows != cols))
        return FAIL(STARCG_INVALID, "expected %s of up to %d rows and columns, found %" PRId64 " x %" PRId64,
                    triangle ? "a square matrix" : "a matrix", INT32_MAX, rows, cols);
    return STARCG_OK;
}

static starcg_status add(struct source *source, int64_t at, int64_t row, int64_t column)
{
    const bool row_fits = row >= 0 && row < source->triplets.rows;
    if (!row_fits || column < 0 || column >= source->triplets.cols)
        return FAIL(STARCG_INVALID,
                    "the %s of entry %" PRId64 " is not from %" PRId64 " to %" PRId64 " (are the indices %s-based?)",
                    row_fits ? "column" : "row", at + 1, base_of(source),
                    (row_fits ? source->triplets.cols : source->triplets.rows) - 1 + base_of(source),
                    base_of(source) ? "0" : "1");
    source->below = source->below || row > column;
    source->above = source->above || row < column;
    if (source->flags & STARCG_ONE_TRIANGLE && source->below && source->above)
        return FAIL(STARCG_INVALID, "STARCG_ONE_TRIANGLE is set, but entry %" PRId64 " is in the other triangle",
                    at + 1);
    return triplets_add(&source->triplets, row, column, vector_element(source->type, source->values, at));
}

static starcg_status finish(struct source *source, starcg_status status, starcg_matrix **matrix)
{
    if (status == STARCG_OK)
        status = assemble(&source->triplets, matrix);
    triplets_free(&source->triplets);
    return status;
}

starcg_status starcg_matrix_from_coo(int64_t rows, int64_t cols, int64_t count, const void *row_indices,
                                     const void *column_indices, starcg_type type, const void *values, uint32_t flags,
                                     starcg_matrix **matrix)
{
    REQUIRE(matrix && (count == 0 || (row_indices && column_indices && values)));
    struct source source;
    starcg_status status = start(&source, rows, cols, type, values, flags, matrix);
    if (count < 0)
        return FAIL(STARCG_INVALID, "expected 0 or more entries, found %" PRId64, count);
    if (status == STARCG_OK && flags & STARCG_ON_DEVICE)
        return import_from_gpu(
            (struct given_matrix){GIVEN_COO, rows, cols, count, 0, 0, row_indices, column_indices, values, type, flags},
            matrix);
    for (int64_t at = 0; status == STARCG_OK && at < count; at++)
        status = add(&source, at, index_at(&source, row_indices, at), index_at(&source, column_indices, at));
    return finish(&source, status, matrix);
}

starcg_status starcg_matrix_from_ell(int64_t rows, int64_t cols, int64_t width, int64_t pitch, const void *columns,
                                     const void *lengths, starcg_type type, const void *values, uint32_t flags,
                                     starcg_matrix **matrix)
{
    REQUIRE(matrix && (width == 0 || rows == 0 || (columns && values)));
    struct source source;
    TRY(start(&source, rows, cols, type, values, flags, matrix));
    if (width < 0 || width > INT32_MAX || pitch < rows || pitch > UINT32_MAX)
        return FAIL(STARCG_INVALID,
                    "expected a width of 0 or more and a pitch of at least the rows, found %" PRId64 " and %" PRId64,
                    width, pitch);
    if (flags & STARCG_ON_DEVICE)
        return import_from_gpu(
            (struct given_matrix){GIVEN_ELL, rows, cols, 0, width, pitch, lengths, columns, values, type, flags},
            matrix);
    for (int64_t row = 0; lengths != NULL && row < rows; row++)
        if (integer_at(&source, lengths, row) < 0 || integer_at(&source, lengths, row) > width)
            return FAIL(STARCG_INVALID, "the length of row %" PRId64 " is not from 0 to the width", row + 1);
    starcg_status status = STARCG_OK;
    for (int64_t at = 0; status == STARCG_OK && rows > 0 && at < width * pitch; at++) {
        const int64_t row = at % pitch;
        const bool padding = row >= rows || (lengths != NULL ? at / pitch >= integer_at(&source, lengths, row)
                                                             : index_at(&source, columns, at) < 0);
        status = padding ? triplets_add(&source.triplets, NO_ROW, 0, (starcg_scalar){0, 0})
                         : add(&source, at, row, index_at(&source, columns, at));
    }
    return finish(&source, status, matrix);
}

struct reading_starts {
    struct given_indices given;
    int64_t *starts;
    _Atomic int64_t fault; /* the first line that ends before it starts */
};

static void check_ascent(void *context, int64_t begin, int64_t end)
{
    struct reading_starts *const reading = context;
    const struct given_indices given = reading->given;
    for (int64_t line = begin; line < end; line++)
        if (given_integer(given, line + 1) < given_integer(given, line))
            atomic_lower(&reading->fault, line);
}

starcg_status check_given_starts(const void *starts, int64_t lines, uint32_t flags)
{
    const char *const line_name = flags & STARCG_BY_COLUMNS ? "column" : "row";
    struct reading_starts reading = {indices_of(starts, flags), NULL, lines};
    if (given_integer(reading.given, 0) != reading.given.base)
        return FAIL(STARCG_INVALID, "the first %s must start at %d, not %" PRId64 "; see STARCG_ONE_BASED", line_name,
                    reading.given.base, given_integer(reading.given, 0));
    parallel_for(lines, START_GRAIN, check_ascent, &reading);
    return reading.fault == lines ? STARCG_OK
                                  : FAIL(STARCG_INVALID, "%s %" PRId64 " ends before it starts; see STARCG_INDEX_64",
                                         line_name, reading.fault + 1);
}

static void copy_starts(void *context, int64_t begin, int64_t end)
{
    const struct reading_starts *const reading = context;
    const struct given_indices given = reading->given;
    for (int64_t line = begin; line < end; line++)
        reading->starts[line] = given_integer(given, line) - given.base;
}

starcg_status csr_with_starts(int64_t rows, int64_t cols, int32_t parts, struct given_indices starts,
                              struct csr *matrix)
{
    *matrix = (struct csr){
        .rows = rows, .cols = cols, .parts = parts, .starts = allocate_recycled(rows + 1, sizeof(int64_t))};
    if (matrix->starts == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(rows + 1, START_GRAIN, copy_starts, &(struct reading_starts){starts, matrix->starts, 0});
    return STARCG_OK;
}

struct copying {
    const struct source *source;
    const void *columns;
    struct csr matrix;
    _Atomic bool irregular;
};

/* Each column but the first of a row must exceed the one before. So the descents are counted over all entries, in SIMD,
 * and then over the rows' starts. */
static bool are_regular(const struct csr *matrix, int64_t begin, int64_t end)
{
    const int32_t *const columns = matrix->columns;
    const int64_t first = matrix->starts[begin], last = matrix->starts[end];
    const uint32_t cols = (uint32_t)matrix->cols;
    uint32_t outside = first < last && (uint32_t)columns[first] >= cols;
    int64_t descents = 0;
    for (int64_t at = first + 1; at < last; at++) {
        outside |= (uint32_t)columns[at] >= cols;
        descents += columns[at] <= columns[at - 1];
    }
    for (int64_t row = begin; row < end; row++) {
        const int64_t at = matrix->starts[row];
        descents -= at > first && at < matrix->starts[row + 1] && columns[at] <= columns[at - 1];
    }
    return !outside && descents == 0;
}

static void copy_columns(void *context, int64_t begin, int64_t end)
{
    struct copying *const copying = context;
    const struct csr *const matrix = &copying->matrix;
    const struct given_indices given = indices_of(copying->columns, copying->source->flags);
    const int64_t first = matrix->starts[begin], last = matrix->starts[end];
    const bool plain = !given.wide && given.base == 0;
    if (plain && !matrix->borrows_columns && first < last)
        memcpy(matrix->columns + first, (const int32_t *)given.array + first, (size_t)(last - first) * sizeof(int32_t));
    for (int64_t at = first; !plain && at < last; at++)
        matrix->columns[at] = (int32_t)min64(given_index(given, at), INT32_MAX);
    if (!are_regular(matrix, begin, end))
        copying->irregular = true;
}

static void compare_with_transpose(void *context, int64_t begin, int64_t end)
{
    struct copying *const copying = context;
    const struct csr *const matrix = &copying->matrix;
    for (int64_t row = begin; row < end && !copying->irregular; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const int64_t image = csr_find(matrix, matrix->columns[at], row);
            if (image < 0 || csr_value(matrix, at).re != csr_value(matrix, image).re ||
                csr_value(matrix, at).im != csr_value(matrix, image).im)
                copying->irregular = true;
        }
}

/* Points the matrix at those of the caller's arrays that have its own form. */
static void borrow_arrays(const struct source *source, const void *columns, struct csr *matrix)
{
    if (!(source->flags & STARCG_BORROW) || columns == NULL || source->values == NULL)
        return;
    matrix->borrows_columns = !(source->flags & (STARCG_ONE_BASED | STARCG_INDEX_64));
    matrix->borrows_values = !type_is_single(source->type);
    matrix->columns = matrix->borrows_columns ? (int32_t *)columns : NULL;
    matrix->values = matrix->borrows_values ? (double *)source->values : NULL;
}

/* The fast path: a parallel copy of CSR arrays whose columns are ascending, distinct and in range. CSC arrays are such
 * arrays too if the matrix equals its transpose. Otherwise *matrix stays NULL, and the caller assembles from triplets.
 */
static starcg_status copy_csr(const struct source *source, bool by_columns, const void *starts, const void *columns,
                              starcg_matrix **matrix)
{
    struct copying copying = {.source = source, .columns = columns};
    struct csr *const csr = &copying.matrix;
    if (source->flags & STARCG_ONE_TRIANGLE || (by_columns && source->triplets.rows != source->triplets.cols))
        return STARCG_OK;
    TRY(csr_with_starts(source->triplets.rows, source->triplets.cols, source->triplets.parts,
                        indices_of(starts, source->flags), csr));
    borrow_arrays(source, columns, csr);
    const starcg_status status = csr_allocate_arrays(csr);
    if (status == STARCG_OK)
        parallel_for(csr->rows, ROW_GRAIN, copy_columns, &copying);
    if (status == STARCG_OK && !copying.irregular && !csr->borrows_values)
        csr_copy_values(csr, source->type, source->values);
    if (status == STARCG_OK && by_columns && !copying.irregular)
        parallel_for(csr->rows, ROW_GRAIN, compare_with_transpose, &copying);
    if (status != STARCG_OK || copying.irregular) {
        csr_free(csr);
        return status;
    }
    TRY(matrix_create(*csr, matrix));
    (*matrix)->assembly.by_columns = by_columns;
    return STARCG_OK;
}

starcg_status starcg_matrix_from_csr(int64_t rows, int64_t cols, const void *starts, const void *columns,
                                     starcg_type type, const void *values, uint32_t flags, starcg_matrix **matrix)
{
    REQUIRE(matrix && starts);
    struct source source;
    const bool by_columns = flags & STARCG_BY_COLUMNS;
    const int64_t lines = by_columns ? cols : rows;
    TRY(start(&source, rows, cols, type, values, flags & ~(uint32_t)STARCG_BY_COLUMNS, matrix));
    if (flags & STARCG_ON_DEVICE)
        return import_from_gpu(
            (struct given_matrix){GIVEN_CSR, rows, cols, 0, 0, 0, starts, columns, values, type, flags}, matrix);
    TRY(check_given_starts(starts, lines, flags));
    REQUIRE(index_at(&source, starts, lines) == 0 || (columns && values));
    starcg_status status = copy_csr(&source, by_columns, starts, columns, matrix);
    if (*matrix != NULL)
        return status;
    for (int64_t line = 0; line < lines; line++)
        for (int64_t at = index_at(&source, starts, line);
             status == STARCG_OK && at < index_at(&source, starts, line + 1); at++) {
            const int64_t other = index_at(&source, columns, at);
            status = add(&source, at, by_columns ? other : line, by_columns ? line : other);
        }
    return finish(&source, status, matrix);
}
