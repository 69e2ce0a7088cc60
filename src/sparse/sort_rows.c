#include "sparse/sort_rows.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

struct sortable {
    int32_t column;
    starcg_scalar value;
};

/* A pass of a least-significant-digit radix sort. */
static void sort_by_digit(const struct sortable *from, int64_t length, int32_t shift, struct sortable *to)
{
    int64_t places[DIGITS + 1] = {0};
    for (int64_t i = 0; i < length; i++)
        places[1 + (from[i].column >> shift) % DIGITS]++;
    for (int32_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (int64_t i = 0; i < length; i++)
        to[places[(from[i].column >> shift) % DIGITS]++] = from[i];
}

static bool sort_long_row(struct csr *matrix, int64_t start, int64_t length)
{
    struct sortable *const items = allocate(2 * length, sizeof *items);
    int64_t sorted = 0; /* where that half begins */
    int32_t largest = 0;
    if (items == NULL)
        return false;
    for (int64_t i = 0; i < length; i++) {
        items[i] = (struct sortable){matrix->columns[start + i], csr_value(matrix, start + i)};
        largest = (int32_t)max64(largest, items[i].column);
    }
    for (int32_t shift = 0; (int64_t)largest >> shift > 0; shift += DIGIT_BITS, sorted = length - sorted)
        sort_by_digit(items + sorted, length, shift, items + length - sorted);
    for (int64_t i = 0; i < length; i++)
        csr_put(matrix, start + i, items[sorted + i].column, items[sorted + i].value);
    free(items);
    return true;
}

/* A stable sort: by insertion, unless the row is long. */
static bool sort_row(struct csr *matrix, int64_t start, int64_t end)
{
    enum { SHORT_ROW = 256 };
    for (int64_t at = start + 1; at < end; at++) {
        const int32_t column = matrix->columns[at];
        if (matrix->columns[at - 1] <= column)
            continue;
        if (end - start > SHORT_ROW)
            return sort_long_row(matrix, start, end - start);
        const starcg_scalar value = csr_value(matrix, at);
        int64_t place = at;
        for (; place > start && matrix->columns[place - 1] > column; place--)
            csr_put(matrix, place, matrix->columns[place - 1], csr_value(matrix, place - 1));
        csr_put(matrix, place, column, value);
    }
    return true;
}

struct sorting {
    struct csr *matrix;
    _Atomic bool duplicated, failed;
};

static void sort_range(void *context, int64_t begin, int64_t end)
{
    struct sorting *const sorting = context;
    struct csr *const matrix = sorting->matrix;
    bool duplicated = false;
    for (int64_t row = begin; row < end; row++) {
        if (!sort_row(matrix, matrix->starts[row], matrix->starts[row + 1]))
            sorting->failed = true;
        for (int64_t at = matrix->starts[row] + 1; at < matrix->starts[row + 1]; at++)
            duplicated |= matrix->columns[at - 1] == matrix->columns[at];
    }
    if (duplicated)
        sorting->duplicated = true;
}

static void sum_duplicates(struct csr *matrix)
{
    int64_t kept = 0, at = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t first = kept;
        for (; at < matrix->starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(matrix, at);
            if (kept > first && matrix->columns[kept - 1] == matrix->columns[at]) {
                const starcg_scalar sum = csr_value(matrix, kept - 1);
                csr_put(matrix, kept - 1, matrix->columns[at], (starcg_scalar){sum.re + value.re, sum.im + value.im});
            } else {
                csr_put(matrix, kept++, matrix->columns[at], value);
            }
        }
        matrix->starts[row + 1] = kept;
    }
}

starcg_status sort_rows(struct csr *matrix)
{
    struct sorting sorting = {matrix, false, false};
    parallel_for(matrix->rows, ROW_GRAIN, sort_range, &sorting);
    if (sorting.failed)
        return FAIL(STARCG_NO_MEMORY, "out of memory while sorting the rows");
    if (sorting.duplicated)
        sum_duplicates(matrix);
    return STARCG_OK;
}
