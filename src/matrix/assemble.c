#include "matrix/assemble.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

starcg_status triplets_add(struct triplets *triplets, int64_t row, int64_t column, struct entry value)
{
    const int64_t at = triplets->count;
    if (!reserve(&triplets->positions, &triplets->position_capacity, at + 1, sizeof *triplets->positions) ||
        !reserve(&triplets->values, &triplets->value_capacity, at + 1, (size_t)triplets->parts * sizeof(double)))
        return STARCG_NO_MEMORY;
    triplets->positions[at] = (struct position){(int32_t)row, (int32_t)column};
    set_vector_element(type_of(false, triplets->parts == 2), triplets->values, at, value);
    triplets->count++;
    return STARCG_OK;
}

void triplets_free(struct triplets *triplets)
{
    free(triplets->positions);
    free(triplets->values);
}

static bool is_mirrored(enum mirror mirror, struct position at)
{
    return mirror != MIRROR_NONE && at.row != at.column && at.row != NO_ROW;
}

static struct entry mirrored(enum mirror mirror, struct entry value)
{
    return (struct entry){mirror == MIRROR_NEGATED ? -value.re : value.re,
                          mirror == MIRROR_SAME ? value.im : -value.im};
}

static void put(starcg_matrix *matrix, int64_t at, int32_t column, struct entry value)
{
    matrix->columns[at] = column;
    set_vector_element(type_of(false, matrix->parts == 2), matrix->values, at, value);
}

/* Deals the entries to their rows, keeping their order. */
static void scatter(const struct triplets *triplets, starcg_matrix *matrix)
{
    for (int64_t i = 0; i < triplets->count; i++) {
        const struct position at = triplets->positions[i];
        const struct entry value = vector_element(type_of(false, triplets->parts == 2), triplets->values, i);
        if (at.row != NO_ROW)
            put(matrix, matrix->starts[at.row]++, at.column, value);
        if (is_mirrored(triplets->mirror, at))
            put(matrix, matrix->starts[at.column]++, at.row, mirrored(triplets->mirror, value));
    }
    memmove(matrix->starts + 1, matrix->starts, (size_t)matrix->rows * sizeof *matrix->starts);
    matrix->starts[0] = 0;
}

struct sortable {
    int32_t column;
    int64_t place;
    struct entry value;
};

static int by_column(const void *first, const void *second)
{
    const struct sortable *const a = first, *const b = second;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

struct sorting {
    starcg_matrix *matrix;
    _Atomic bool failed;
};

static void sort_rows(void *context, int64_t begin, int64_t end)
{
    struct sorting *const sorting = context;
    starcg_matrix *const matrix = sorting->matrix;
    struct sortable *items = NULL;
    int64_t capacity = 0;
    for (int64_t row = begin; row < end && !sorting->failed; row++) {
        const int64_t start = matrix->starts[row], length = matrix->starts[row + 1] - start;
        int64_t sorted = 1;
        while (sorted < length && matrix->columns[start + sorted - 1] <= matrix->columns[start + sorted])
            sorted++;
        if (sorted >= length)
            continue;
        if (!reserve(&items, &capacity, length, sizeof *items)) {
            sorting->failed = true;
            break;
        }
        for (int64_t i = 0; i < length; i++)
            items[i] = (struct sortable){matrix->columns[start + i], i, csr_value(matrix, start + i)};
        qsort(items, (size_t)length, sizeof *items, by_column);
        for (int64_t i = 0; i < length; i++)
            put(matrix, start + i, items[i].column, items[i].value);
    }
    free(items);
}

static void sum_duplicates(starcg_matrix *matrix)
{
    int64_t kept = 0, at = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t first = kept;
        for (; at < matrix->starts[row + 1]; at++) {
            const struct entry value = csr_value(matrix, at);
            if (kept > first && matrix->columns[kept - 1] == matrix->columns[at]) {
                const struct entry sum = csr_value(matrix, kept - 1);
                put(matrix, kept - 1, matrix->columns[at], (struct entry){sum.re + value.re, sum.im + value.im});
            } else {
                put(matrix, kept++, matrix->columns[at], value);
            }
        }
        matrix->starts[row + 1] = kept;
    }
}

starcg_status assemble(struct triplets *triplets, starcg_matrix **matrix)
{
    TRY(csr_create(triplets->rows, triplets->cols, triplets->parts, matrix));
    for (int64_t i = 0; i < triplets->count; i++) {
        const struct position at = triplets->positions[i];
        (*matrix)->starts[at.row + 1] += at.row != NO_ROW;
        if (is_mirrored(triplets->mirror, at))
            (*matrix)->starts[at.column + 1]++;
    }
    starcg_status status = csr_allocate_entries(*matrix);
    if (status == STARCG_OK) {
        struct sorting sorting = {*matrix, false};
        scatter(triplets, *matrix);
        parallel_for(triplets->rows, ROW_GRAIN, sort_rows, &sorting);
        status = sorting.failed ? FAIL(STARCG_NO_MEMORY, "out of memory while sorting the rows") : STARCG_OK;
    }
    if (status == STARCG_OK) {
        sum_duplicates(*matrix);
        (*matrix)->origins = triplets->positions;
        (*matrix)->origin_count = triplets->count;
        (*matrix)->mirror = triplets->mirror;
        triplets->positions = NULL;
    } else {
        starcg_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}

static void add_to(starcg_matrix *matrix, int64_t at, struct entry value)
{
    const struct entry sum = csr_value(matrix, at);
    set_vector_element(type_of(false, matrix->parts == 2), matrix->values, at,
                       (struct entry){sum.re + value.re, sum.im + value.im});
}

starcg_status reassemble(starcg_matrix *matrix, starcg_type type, int64_t count, const void *values,
                         starcg_matrix **renewed)
{
    TRY(csr_check_stored(matrix));
    const int64_t stored = matrix->starts[matrix->rows],
                  wanted = matrix->origins != NULL ? matrix->origin_count : stored;
    if ((uint32_t)type >= TYPE_COUNT || type_parts(type) != matrix->parts)
        return FAIL(STARCG_INVALID, "the values must be %s, as the matrix is", matrix->parts == 2 ? "complex" : "real");
    if (count != wanted)
        return FAIL(STARCG_INVALID, "expected %" PRId64 " values, one for each original entry, found %" PRId64, wanted,
                    count);
    double *const sums = allocate_zeroed(stored * matrix->parts, sizeof *sums);
    starcg_matrix *const made = *renewed = sums != NULL ? allocate(1, sizeof *made) : NULL;
    if (made == NULL) {
        free(sums);
        return STARCG_NO_MEMORY;
    }
    *made = (starcg_matrix){.rows = matrix->rows,
                            .cols = matrix->cols,
                            .parts = matrix->parts,
                            .starts = matrix->starts,
                            .columns = matrix->columns,
                            .values = sums,
                            .holders = 1,
                            .origins = matrix->origins,
                            .origin_count = matrix->origin_count,
                            .mirror = matrix->mirror,
                            .pattern_owner = csr_hold(matrix->pattern_owner != NULL ? matrix->pattern_owner : matrix)};
    for (int64_t i = 0; i < count; i++) {
        const struct position at = made->origins != NULL ? made->origins[i] : (struct position){0, 0};
        const struct entry value = vector_element(type, values, i);
        if (at.row != NO_ROW)
            add_to(made, made->origins != NULL ? csr_find(made, at.row, at.column) : i, value);
        if (is_mirrored(made->mirror, at))
            add_to(made, csr_find(made, at.column, at.row), mirrored(made->mirror, value));
    }
    return STARCG_OK;
}
