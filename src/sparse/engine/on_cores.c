/* The CPU engine, on parallel loops. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "sparse/engine/engine.h"

enum { PASS_GRAIN = 4096, PASS_ENTRIES = 1 << 15, STRIPE_ENTRIES = 1 << 15 };

static void *allocate_bytes(size_t bytes, bool zeroed)
{
    return zeroed ? allocate_zeroed(1, bytes) : allocate(1, bytes);
}

static void copy(struct engine *engine, void *to, const void *from, size_t bytes, bool from_host)
{
    (void)engine, (void)from_host;
    memcpy(to, from, bytes);
}

/* The arguments are copied to a local, so that the compiler knows that no store aliases them. */
#define PASS_OVER_RANGE(name, type)                                                                                    \
    static __attribute__((flatten)) void name##_range(void *context, int64_t begin, int64_t end)                       \
    {                                                                                                                  \
        const struct type call = *(const struct type *)context;                                                        \
        for (int64_t i = begin; i < end; i++)                                                                          \
            name(&call, i);                                                                                            \
    }
EACH_PASS(PASS_OVER_RANGE)

static void run(const struct engine *engine, enum pass pass, const void *call, int64_t count)
{
#define RANGE_FUNCTION(name, type) name##_range,
    static range_function *const functions[PASSES] = {EACH_PASS(RANGE_FUNCTION)};
    const int64_t grain = engine->work > 0 ? divide_up(count * PASS_ENTRIES, engine->work) : count;
    parallel_for(count, min64(grain, engine->grain), functions[pass], (void *)call);
}

static void scan(struct engine *engine, int64_t *lengths, int64_t count)
{
    int64_t total = 0;
    (void)engine;
    for (int64_t i = 0; i < count; i++) {
        const int64_t length = lengths[i];
        lengths[i] = total;
        total += length;
    }
    lengths[count] = total;
}

/* A parallel transpose by counting sort. Each stripe of rows counts its entries in each column, and a prefix sum over
 * the stripes tells it where to store them. */
struct transposition {
    const struct rows *from;
    struct rows to;
    int64_t stripes;
    int32_t *places; /* for each stripe and column: the stripe's offset within that column */
};

static void count_stripe(void *context, int64_t stripe, int64_t end)
{
    const struct transposition *const job = context;
    const struct rows from = *job->from;
    int32_t *const counts = job->places + stripe * from.cols;
    memset(counts, 0, (size_t)from.cols * sizeof *counts);
    for (int64_t at = row_start(&from, from.count * stripe / job->stripes),
                 last = row_start(&from, from.count * end / job->stripes);
         at < last; at++)
        counts[from.columns[at]]++;
}

static void add_stripes(void *context, int64_t begin, int64_t end)
{
    const struct transposition *const job = context;
    for (int64_t column = begin; column < end; column++) {
        int32_t total = 0;
        for (int64_t at = column; at < job->stripes * job->to.count; at += job->to.count) {
            const int32_t count = job->places[at];
            job->places[at] = total;
            total += count;
        }
        job->to.starts[column] = total;
    }
}

static void fill_stripe(void *context, int64_t stripe, int64_t end)
{
    const struct transposition *const job = context;
    const struct rows from = *job->from, to = job->to;
    int32_t *const places = job->places + stripe * from.cols;
    for (int64_t row = from.count * stripe / job->stripes, last = from.count * end / job->stripes; row < last; row++)
        for (int64_t at = row_start(&from, row); at < row_start(&from, row + 1); at++) {
            const int64_t place = to.starts[from.columns[at]] + places[from.columns[at]]++;
            to.columns[place] = (int32_t)row;
            if (from.values != NULL)
                set_number(to.values, place, to.parts, conjugate_of(value_at(&from, at)));
        }
}

static struct rows adjoint(struct engine *engine, const struct rows *rows)
{
    const int64_t stripes = min64(parallel_threads(), 1 + rows->entries / max64(STRIPE_ENTRIES, rows->cols));
    struct transposition job = {rows, engine_start_rows(engine, rows->cols, rows->count, rows->parts), stripes,
                                engine_take(engine, stripes * rows->cols, sizeof(int32_t))};
    if (engine_works(engine)) {
        parallel_for(stripes, 1, count_stripe, &job);
        parallel_for(rows->cols, ROW_GRAIN, add_stripes, &job);
    }
    engine_size_rows(engine, &job.to);
    if (engine_works(engine))
        parallel_for(stripes, 1, fill_stripe, &job);
    engine_give(engine, job.places);
    return job.to;
}

struct engine engine_on_cores(void)
{
    static const struct engine_functions functions = {allocate_bytes,   free, copy, NULL, run, scan, adjoint,
                                                      galerkin_on_cores};
    return (struct engine){.does = &functions, .gpu = -1, .worker = -1, .grain = PASS_GRAIN, .room = INFINITY};
}
