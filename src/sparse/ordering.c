#include "sparse/ordering.h"

#include <math.h>
#include <stdlib.h>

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

starcg_status ordering_create(const struct csr *matrix, enum reorder_choice method, struct ordering *ordering)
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
    TRY(order_by_levels(matrix, !automatic, ordering->order));
    if (method == REORDER_METIS)
        TRY(order_by_parts(matrix, ordering->order));
    for (int64_t row = 0; row < matrix->rows; row++)
        ordering->places[ordering->order[row]] = (int32_t)row;
    if (automatic && scatter(matrix, ordering->order, ordering->places) > fmax(WORTH_KEEPING * before, WELL_REORDERED))
        ordering_free(ordering);
    return STARCG_OK;
}

void ordering_keep_nodes(const struct ordering *ordering, int64_t rows, int32_t size)
{
    if (ordering->order == NULL || size == 1)
        return;
    for (int32_t i = 0, placed = 0; i < rows; i++)
        for (int32_t unknown = 0; ordering->order[i] % size == 0 && unknown < size; unknown++)
            ordering->places[ordering->order[i] + unknown] = placed++;
    for (int32_t row = 0; row < rows; row++)
        ordering->order[ordering->places[row]] = row;
}

void ordering_free(struct ordering *ordering)
{
    free(ordering->order);
    free(ordering->places);
    *ordering = (struct ordering){REORDER_NONE, NULL, NULL};
}

struct moving {
    const struct ordering *ordering;
    const struct csr *from;
    struct csr *to;
};

/* Runs twice: it counts the row lengths while `columns` is NULL, and then stores the entries. */
static void move_rows(void *context, int64_t begin, int64_t end)
{
    const struct moving *const moving = context;
    const struct csr *const from = moving->from;
    struct csr *const to = moving->to;
    for (int64_t row = begin; row < end; row++) {
        const int64_t *const starts = &from->starts[moving->ordering->order[row]];
        if (to->columns == NULL) {
            to->starts[row + 1] = starts[1] - starts[0];
            continue;
        }
        for (int64_t at = starts[0], place = to->starts[row]; at < starts[1]; at++)
            csr_put(to, place++, moving->ordering->places[from->columns[at]], csr_value(from, at));
    }
}

static starcg_status fill_rows(struct moving moving)
{
    parallel_for(moving.to->rows, ROW_GRAIN, move_rows, &moving);
    TRY(csr_allocate_entries(moving.to));
    parallel_for(moving.to->rows, ROW_GRAIN, move_rows, &moving);
    return sort_rows(moving.to);
}

starcg_status ordering_apply(const struct ordering *ordering, const struct csr *matrix, struct csr *ordered)
{
    TRY(csr_create(matrix->rows, matrix->cols, matrix->parts, ordered));
    const starcg_status status = fill_rows((struct moving){ordering, matrix, ordered});
    if (status != STARCG_OK)
        csr_free(ordered);
    return status;
}
