#include "matrix/assemble.h"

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

static bool is_mirrored(const struct triplets *triplets, struct position at)
{
    return triplets->mirror != MIRROR_NONE && at.row != at.column;
}

static void put(starcg_matrix *matrix, int64_t at, int32_t column, struct entry value)
{
    matrix->columns[at] = column;
    set_vector_element(type_of(false, matrix->parts == 2), matrix->values, at, value);
}

/* Deals the entries to their rows, keeping their order. */
static void scatter(const struct triplets *triplets, starcg_matrix *matrix)
{
    const double re_sign = triplets->mirror == MIRROR_NEGATED ? -1 : 1,
                 im_sign = triplets->mirror == MIRROR_SAME ? 1 : -1;
    for (int64_t i = 0; i < triplets->count; i++) {
        const struct position at = triplets->positions[i];
        const struct entry value = vector_element(type_of(false, triplets->parts == 2), triplets->values, i);
        put(matrix, matrix->starts[at.row]++, at.column, value);
        if (is_mirrored(triplets, at))
            put(matrix, matrix->starts[at.column]++, at.row, (struct entry){re_sign * value.re, im_sign * value.im});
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

starcg_status assemble(const struct triplets *triplets, starcg_matrix **matrix)
{
    TRY(csr_create(triplets->rows, triplets->cols, triplets->parts, matrix));
    for (int64_t i = 0; i < triplets->count; i++) {
        const struct position at = triplets->positions[i];
        (*matrix)->starts[at.row + 1]++;
        if (is_mirrored(triplets, at))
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
    } else {
        starcg_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}
