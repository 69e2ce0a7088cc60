#include "sparse/ordering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/sort_rows.h"

/* With fewer rows, x stays in cache under any ordering. */
enum { FEWEST_ROWS = 1 << 16 };

enum { SAMPLES = 8, WINDOW_ROWS = 2048, WINDOW_ENTRIES = 1 << 17, LINE = 8, SLOT_BITS = 14 };

/* Thresholds on scatter(), which is 2 to 5 for a stencil or a well-numbered mesh, 7 to 20 for one that was refined
 * without renumbering, and more for a random numbering. A new ordering is kept if it lowers that to WORTH_KEEPING times
 * the original, or to what a solid mesh has at best. */
static const double BADLY_NUMBERED = 6, WORTH_KEEPING = 0.8, WELL_REORDERED = 7;

/* A measure of locality: the elements in the cache lines of x that consecutive rows read, for each of those rows. It is
 * estimated from a sample. */
static double scatter(const struct csr *matrix, const int32_t *order, const int32_t *places)
{
    int64_t lines = 0, rows = 0;
    for (int64_t window = 0; window < SAMPLES; window++) {
        int32_t seen[1 << SLOT_BITS] = {0};
        const int64_t first = (2 * window + 1) * matrix->rows / (2 * (int64_t)SAMPLES),
                      end = min64(first + WINDOW_ROWS, matrix->rows);
        for (int64_t row = first, entries = 0; row < end && entries < WINDOW_ENTRIES; row++, rows++) {
            const int64_t *const starts = &matrix->starts[original_row(order, row)];
            for (int64_t at = starts[0]; at < min64(starts[1], starts[0] + WINDOW_ROWS); at++, entries++) {
                const uint32_t line =
                    1 + (uint32_t)(places != NULL ? places[matrix->columns[at]] : matrix->columns[at]) / LINE;
                int32_t *const slot = &seen[line * 2654435761U >> (32 - SLOT_BITS)];
                lines += *slot != (int32_t)line;
                *slot = (int32_t)line;
            }
        }
    }
    return (double)(LINE * lines) / (double)max64(rows, 1);
}

static double scatter_if_large(const struct csr *matrix)
{
    return matrix->rows >= FEWEST_ROWS ? scatter(matrix, NULL, NULL) : 0;
}

bool is_badly_numbered(const struct csr *matrix)
{
    return scatter_if_large(matrix) >= BADLY_NUMBERED;
}

/* Makes the rows of each node consecutive again, at the place of its first row. */
static void gather_nodes(const struct ordering *ordering, int64_t rows, int32_t size)
{
    for (int32_t i = 0, placed = 0; i < rows; i++)
        for (int32_t unknown = 0; ordering->order[i] % size == 0 && unknown < size; unknown++)
            ordering->places[ordering->order[i] + unknown] = placed++;
    for (int32_t row = 0; row < rows; row++)
        ordering->order[ordering->places[row]] = row;
}

starcg_status ordering_create(const struct csr *matrix, int32_t node_size, enum reorder_choice method,
                              struct ordering *ordering)
{
    const bool automatic = method == REORDER_AUTO;
    const double before = automatic ? scatter_if_large(matrix) : 0;
    *ordering = (struct ordering){REORDER_NONE, NULL, NULL};
    if (method == REORDER_NONE || (automatic && before < BADLY_NUMBERED))
        return STARCG_OK;
    *ordering = (struct ordering){automatic ? REORDER_RCM : method, allocate(matrix->rows, sizeof(int32_t)),
                                  allocate(matrix->rows, sizeof(int32_t))};
    if (ordering->order == NULL || ordering->places == NULL)
        return STARCG_NO_MEMORY;
    TRY(order_by_levels(matrix, node_size, !automatic, ordering->order));
    if (method == REORDER_METIS) {
        TRY(order_by_parts(matrix, ordering->order));
        gather_nodes(ordering, matrix->rows, node_size);
    }
    for (int64_t row = 0; row < matrix->rows; row++)
        ordering->places[ordering->order[row]] = (int32_t)row;
    if (automatic && scatter(matrix, ordering->order, ordering->places) > fmax(WORTH_KEEPING * before, WELL_REORDERED))
        ordering_free(ordering);
    return STARCG_OK;
}

void ordering_free(struct ordering *ordering)
{
    free(ordering->order);
    free(ordering->places);
    *ordering = (struct ordering){REORDER_NONE, NULL, NULL};
}

/* Rows of up to so many entries are sorted as they are moved. */
enum { RANKED = 256 };

struct moving {
    const struct ordering *ordering;
    const struct csr *from;
    struct csr *to;
    atomic_bool has_long_rows;
};

static void count_rows(void *context, int64_t begin, int64_t end)
{
    struct moving *const moving = context;
    for (int64_t row = begin; row < end; row++) {
        const int64_t *const starts = &moving->from->starts[moving->ordering->order[row]];
        if ((moving->to->starts[row + 1] = starts[1] - starts[0]) > RANKED)
            moving->has_long_rows = true;
    }
}

/* An entry's place is the number of lower columns, and counting those vectorises. */
static void move_short_row(const struct moving *moving, int64_t first, int32_t length, int64_t place)
{
    enum { LANES_OF_COUNT = 8 };
    int32_t columns[RANKED + LANES_OF_COUNT], ranks[RANKED + LANES_OF_COUNT];
    for (int32_t i = 0; i < length; i++)
        columns[i] = moving->ordering->places[moving->from->columns[first + i]];
    memset(columns + length, 0, LANES_OF_COUNT * sizeof *columns);
    for (int32_t i = 0; i < length; i += LANES_OF_COUNT) {
        int32_t lower[LANES_OF_COUNT] = {0};
        for (int32_t j = 0; j < length; j++)
#pragma omp simd
            for (int32_t lane = 0; lane < LANES_OF_COUNT; lane++)
                lower[lane] += columns[j] < columns[i + lane];
        memcpy(ranks + i, lower, sizeof lower);
    }
    for (int32_t i = 0; i < length; i++)
        csr_put(moving->to, place + ranks[i], columns[i], csr_value(moving->from, first + i));
}

static void move_rows(void *context, int64_t begin, int64_t end)
{
    enum { AHEAD = 4 };
    const struct moving *const moving = context;
    const struct csr *const from = moving->from;
    const int32_t *const order = moving->ordering->order;
    for (int64_t row = begin; row < end; row++) {
        const int64_t *const starts = &from->starts[order[row]],
                             later = from->starts[order[min64(row + AHEAD, end - 1)]];
        const bool is_short = starts[1] - starts[0] <= RANKED;
        __builtin_prefetch(&from->starts[order[min64(row + 2 * (int64_t)AHEAD, end - 1)]]);
        __builtin_prefetch(from->columns + later);
        __builtin_prefetch(from->values + later * from->parts);
        if (is_short)
            move_short_row(moving, starts[0], (int32_t)(starts[1] - starts[0]), moving->to->starts[row]);
        for (int64_t at = starts[0], place = moving->to->starts[row]; !is_short && at < starts[1]; at++)
            csr_put(moving->to, place++, moving->ordering->places[from->columns[at]], csr_value(from, at));
    }
}

static starcg_status fill_rows(struct moving *moving)
{
    parallel_for(moving->to->rows, ROW_GRAIN, count_rows, moving);
    TRY(csr_allocate_entries(moving->to));
    parallel_for(moving->to->rows, ROW_GRAIN / 4, move_rows, moving);
    return moving->has_long_rows ? sort_rows(moving->to) : STARCG_OK;
}

starcg_status ordering_apply(const struct ordering *ordering, const struct csr *matrix, struct csr *ordered)
{
    TRY(csr_create(matrix->rows, matrix->cols, matrix->parts, ordered));
    const starcg_status status = fill_rows(&(struct moving){ordering, matrix, ordered, false});
    if (status != STARCG_OK)
        csr_free(ordered);
    return status;
}
