#include "precond/amg/distributed.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

void engine_share(struct engine *engine, struct view view, void *array, size_t size)
{
    if (engine_works(engine))
        engine_fail(engine, window_share(view.window, array, view.run, size));
}

double engine_combine(struct engine *engine, struct view view, double value, enum combination how)
{
    if (engine_works(engine))
        engine_fail(engine, ranks_combine(view.window->ranks, &value, 1, how));
    return engine_works(engine) ? value : 0;
}

void *engine_spread(struct engine *engine, struct view view, const void *own, int64_t count, size_t size)
{
    const struct range range = view_own(view, count);
    if (view.window->ranks == NULL || own == NULL)
        return engine_import(engine, own, count, size);
    char *const whole = engine_take(engine, count, size);
    if (whole != NULL)
        memcpy(whole + (size_t)range.begin * size, own, (size_t)(range.end - range.begin) * size);
    engine_share(engine, view, whole, size);
    return whole;
}

/* It travels with indices, which become places when it has arrived. */
struct traded {
    int64_t row, column;
    starcg_scalar value;
};

struct job {
    const struct rows *from;
    struct trade trade;
    struct traded *received;
    int64_t received_count;
    int32_t *places; /* the new one of each column */
    struct rows to;
    int64_t shift; /* from a row's old number to its new one */
};

static void put_rows(const void *context, const struct parcels *parcels)
{
    const struct job *const job = context;
    const struct rows *const from = job->from;
    const struct window *const window = job->trade.of_rows;
    const struct parcels list = job->trade.flow == TO_OWNERS ? window->ghosts : window->offers;
    for (int32_t rank = 0; rank < rank_count(window->ranks); rank++)
        for (int64_t i = list.starts[rank]; i < list.starts[rank + 1]; i++) {
            const int64_t index = ((const int64_t *)list.items)[i], row = window_place(window, index);
            for (int64_t at = from->starts[row]; at < from->starts[row + 1]; at++)
                parcels_put(parcels, rank,
                            &(struct traded){index, window_index(job->trade.of_columns, from->columns[at]),
                                             number_at(from->values, at, from->parts)},
                            sizeof(struct traded));
        }
}

/* Makes the window of the columns that stay or have come. */
static starcg_status frame_columns(const struct job *job, struct window *window)
{
    const struct window *const old = job->trade.of_columns, *const of_rows = job->trade.of_rows;
    struct index_list foreign = {0};
    for (int64_t at = job->from->starts[of_rows->below]; at < job->from->starts[of_rows->below + of_rows->own]; at++)
        if (!window_owns(old, job->from->columns[at]))
            list_if_foreign(&foreign, old->ranks, old->cuts, window_index(old, job->from->columns[at]));
    for (int64_t i = 0; i < job->received_count; i++)
        list_if_foreign(&foreign, old->ranks, old->cuts, job->received[i].column);
    return window_create(old->ranks, old->cuts, foreign, job->trade.run, window);
}

static int in_order(const void *first, const void *second)
{
    const struct traded *const a = first, *const b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : (a->column > b->column) - (a->column < b->column);
}

static void renumber(const struct job *job, const struct window *window)
{
    const struct window *const old = job->trade.of_columns;
    for (int64_t place = 0; place < old->count; place++)
        job->places[place] = (int32_t)window_place(window, window_index(old, place));
    for (struct traded *each = job->received; each < job->received + job->received_count; each++) {
        each->row = window_place(job->trade.of_rows, each->row) + job->shift;
        each->column = window_place(window, each->column);
    }
    qsort(job->received, (size_t)job->received_count, sizeof *job->received, in_order);
}

static const struct traded *first_received(const struct job *job, int64_t row)
{
    int64_t low = 0;
    for (int64_t high = job->received_count; low < high;)
        if (job->received[(low + high) / 2].row < row)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return job->received + low;
}

/* Until there is room for the entries, only counts them. */
static void merge_rows(void *context, int64_t begin, int64_t end)
{
    const struct job *const job = context;
    const struct rows from = *job->from, to = job->to;
    const struct traded *next = first_received(job, begin), *const last = job->received + job->received_count;
    for (int64_t row = begin; row < end; row++) {
        const bool kept = window_owns(job->trade.of_rows, row - job->shift);
        const int64_t stop = kept ? from.starts[row - job->shift + 1] : 0;
        int64_t count = 0;
        for (int64_t at = kept ? from.starts[row - job->shift] : 0; at < stop || (next < last && next->row == row);
             count++) {
            const int64_t own = at < stop ? job->places[from.columns[at]] : INT64_MAX,
                          column = next < last && next->row == row ? min64(own, next->column) : own;
            starcg_scalar sum = column == own ? number_at(from.values, at++, from.parts) : number_of(0, 0);
            for (; next < last && next->row == row && next->column == column; next++)
                sum = number_of(sum.re + next->value.re, sum.im + next->value.im);
            if (to.columns != NULL) {
                to.columns[to.starts[row] + count] = (int32_t)column;
                set_number(to.values, to.starts[row] + count, to.parts, sum);
            }
        }
        if (to.columns == NULL)
            to.starts[row] = count;
    }
}

static void merge(struct engine *engine, struct job *job, const struct window *window)
{
    const struct window *const of_rows = job->trade.of_rows;
    const bool all = job->trade.flow == TO_GHOSTS, square = of_rows == job->trade.of_columns;
    job->shift = all ? 0 : (square ? window->below : 0) - of_rows->below;
    job->to = engine_start_rows(engine,
                                all      ? of_rows->count
                                : square ? window->count
                                         : of_rows->own,
                                window->count, job->from->parts);
    job->to.scale = job->from->scale;
    job->places = engine_take(engine, job->trade.of_columns->count, sizeof *job->places);
    if (engine_works(engine)) {
        renumber(job, window);
        parallel_for(job->to.count, ROW_GRAIN, merge_rows, job);
    }
    engine_size_rows(engine, &job->to);
    if (engine_works(engine))
        parallel_for(job->to.count, ROW_GRAIN, merge_rows, job);
    engine_give(engine, job->places);
}

struct rows trade_rows(struct engine *engine, const struct rows *rows, struct trade trade, struct window *window)
{
    struct job job = {.from = rows, .trade = trade};
    struct parcels in = {NULL, NULL};
    *window = (struct window){0};
    if (engine_works(engine))
        engine_fail(engine, ranks_deliver(trade.of_rows->ranks, put_rows, &job, sizeof(struct traded), &in));
    if (engine_works(engine) && in.starts != NULL) {
        job.received = in.items;
        job.received_count = in.starts[rank_count(trade.of_rows->ranks)];
        engine_fail(engine, frame_columns(&job, window));
    }
    if (engine_works(engine))
        merge(engine, &job, window);
    parcels_free(&in);
    return job.to;
}
