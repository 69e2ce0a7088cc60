#include "precond/amg/distributed.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

void engine_share(struct engine *engine, struct view view, void *array, size_t size)
{
    if (engine_works(engine))
        engine_fail(engine, index_map_share(view.map, array, view.run, size));
}

double engine_combine(struct engine *engine, struct view view, double value, enum combination how)
{
    if (engine_works(engine))
        engine_fail(engine, ranks_combine(view.map->ranks, &value, 1, how));
    return engine_works(engine) ? value : 0;
}

double engine_reduce(struct engine *engine, struct view view, const double *numbers, enum combination how)
{
    const struct range own = view_own(view);
    return engine_works(engine)
               ? engine_combine(engine, view,
                                engine_fold(engine, numbers + own.begin, own.end - own.begin, how == COMBINE_MAX), how)
               : 0;
}

void *engine_distribute(struct engine *engine, struct view view, const void *own, int64_t count, size_t size)
{
    const struct range range = view_own(view);
    const bool ghosted = index_map_has_ghosts(view.map);
    if (own == NULL)
        return NULL;
    char *const whole = ghosted ? engine_take(engine, count, size) : engine_import(engine, own, count, size);
    if (ghosted && whole != NULL)
        memcpy(whole + (size_t)range.begin * size, own, (size_t)(range.end - range.begin) * size);
    engine_share(engine, view, whole, size);
    return whole;
}

void size_own_rows(struct engine *engine, const struct index_map *map, struct rows *rows)
{
    for (int64_t row = 0; index_map_has_ghosts(map) && rows->starts != NULL && row < rows->count; row++)
        rows->starts[row] *= index_map_owns(map, row);
    engine_size_rows(engine, rows);
}

/* An entry is sent with global indices, which the receiver converts to local ones. */
struct exchanged_entry {
    int64_t row, column;
    starcg_scalar value;
};

struct job {
    const struct rows *from;
    struct row_exchange exchange;
    struct exchanged_entry *received;
    int64_t received_count;
    int32_t *places; /* the new local index of each old column */
    struct rows to;
    int64_t shift; /* from a row's old number to its new one */
};

static void put_rows(const void *context, const struct parcels *parcels)
{
    const struct job *const job = context;
    const struct rows *const from = job->from;
    const struct index_map *const map = job->exchange.of_rows;
    const struct parcels list = job->exchange.flow == TO_OWNERS ? map->ghosts : map->offers;
    for (int32_t rank = 0; rank < rank_count(map->ranks); rank++)
        for (int64_t i = list.starts[rank]; i < list.starts[rank + 1]; i++) {
            const int64_t index = ((const int64_t *)list.items)[i], row = local_index(map, index);
            for (int64_t at = from->starts[row]; at < from->starts[row + 1]; at++)
                parcels_put(parcels, rank,
                            &(struct exchanged_entry){index, global_index(job->exchange.of_columns, from->columns[at]),
                                                      number_at(from->values, at, from->parts)},
                            sizeof(struct exchanged_entry));
        }
}

/* Builds the index map of the columns in the owned rows and in the received entries. */
static starcg_status map_columns(const struct job *job, struct index_map *map)
{
    const struct index_map *const old = job->exchange.of_columns, *const of_rows = job->exchange.of_rows;
    struct index_list foreign = {0};
    for (int64_t at = job->from->starts[of_rows->below]; at < job->from->starts[of_rows->below + of_rows->own]; at++)
        if (!index_map_owns(old, job->from->columns[at]))
            list_if_foreign(&foreign, old->ranks, old->cuts, global_index(old, job->from->columns[at]));
    for (int64_t i = 0; i < job->received_count; i++)
        list_if_foreign(&foreign, old->ranks, old->cuts, job->received[i].column);
    return index_map_create(old->ranks, old->cuts, foreign, job->exchange.run, map);
}

static int in_order(const void *first, const void *second)
{
    const struct exchanged_entry *const a = first, *const b = second;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : (a->column > b->column) - (a->column < b->column);
}

static void renumber(const struct job *job, const struct index_map *map)
{
    const struct index_map *const old = job->exchange.of_columns;
    for (int64_t place = 0; place < old->count; place++)
        job->places[place] = (int32_t)local_index(map, global_index(old, place));
    for (struct exchanged_entry *each = job->received; each < job->received + job->received_count; each++) {
        each->row = local_index(job->exchange.of_rows, each->row) + job->shift;
        each->column = local_index(map, each->column);
    }
    qsort(job->received, (size_t)job->received_count, sizeof *job->received, in_order);
}

static const struct exchanged_entry *first_received(const struct job *job, int64_t row)
{
    int64_t low = 0;
    for (int64_t high = job->received_count; low < high;)
        if (job->received[(low + high) / 2].row < row)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return job->received + low;
}

/* Merges the owned rows with the received entries, and sums duplicates. Runs twice: it counts the row lengths while
 * `columns` is NULL, and then stores the entries. */
static void merge_rows(void *context, int64_t begin, int64_t end)
{
    const struct job *const job = context;
    const struct rows from = *job->from, to = job->to;
    const struct exchanged_entry *next = first_received(job, begin), *const last = job->received + job->received_count;
    for (int64_t row = begin; row < end; row++) {
        const bool kept = index_map_owns(job->exchange.of_rows, row - job->shift);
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

static void merge(struct engine *engine, struct job *job, const struct index_map *map)
{
    const struct index_map *const of_rows = job->exchange.of_rows;
    const bool all = job->exchange.flow == TO_GHOSTS, square = of_rows == job->exchange.of_columns;
    job->shift = all ? 0 : (square ? map->below : 0) - of_rows->below;
    job->to = engine_start_rows(engine,
                                all      ? of_rows->count
                                : square ? map->count
                                         : of_rows->own,
                                map->count, job->from->parts);
    job->to.scale = job->from->scale;
    job->places = engine_take(engine, job->exchange.of_columns->count, sizeof *job->places);
    if (engine_works(engine)) {
        renumber(job, map);
        parallel_for(job->to.count, ROW_GRAIN, merge_rows, job);
    }
    engine_size_rows(engine, &job->to);
    if (engine_works(engine))
        parallel_for(job->to.count, ROW_GRAIN, merge_rows, job);
    engine_give(engine, job->places);
}

struct rows exchange_rows(struct engine *engine, const struct rows *rows, struct row_exchange exchange,
                          struct index_map *map)
{
    struct job job = {.from = rows, .exchange = exchange};
    struct parcels in = {NULL, NULL};
    *map = (struct index_map){0};
    if (engine_works(engine))
        engine_fail(engine,
                    ranks_deliver(exchange.of_rows->ranks, put_rows, &job, sizeof(struct exchanged_entry), &in));
    if (engine_works(engine) && in.starts != NULL) {
        job.received = in.items;
        job.received_count = in.starts[rank_count(exchange.of_rows->ranks)];
        engine_fail(engine, map_columns(&job, map));
    }
    if (engine_works(engine))
        merge(engine, &job, map);
    parcels_free(&in);
    return job.to;
}
