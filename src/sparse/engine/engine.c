#include "sparse/engine/engine.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch/setup_tasks.h"
#include "runtime/starpu/cuda_driver.h"

/* Allocation is slow on both devices, so the arena reuses a free buffer of up to this many times the requested size. */
enum { WASTE = 4 };

struct holding {
    void *memory;
    size_t bytes;
    bool in_use;
};

void engine_fail(struct engine *engine, starcg_status status)
{
    engine->status = engine_works(engine) ? status : engine->status;
}

void engine_wait(struct engine *engine)
{
    if (engine->does->wait != NULL)
        engine->does->wait(engine);
}

struct job {
    struct engine *engine;
    void (*function)(struct engine *engine, void *context);
    void *context;
};

static void run_job(void *context)
{
    const struct job *const job = context;
    job->function(job->engine, job->context);
    engine_wait(job->engine);
}

/* Each thread has a stream of its own, so the work of one is waited for before the other goes on. */
void engine_do(struct engine *engine, void (*function)(struct engine *engine, void *context), void *context)
{
    const int32_t worker = engine->worker;
    if (worker < 0) {
        function(engine, context);
        return;
    }
    engine_wait(engine);
    engine->worker = -1; /* within the task, there are no further ones */
    engine_fail(engine, run_on_gpu_worker(worker, run_job, &(struct job){engine, function, context}));
    engine->worker = worker;
}

static void release_holdings(struct engine *engine, bool all)
{
    int64_t kept = 0;
    if (engine->count > 0)
        engine_wait(engine);
    for (int64_t i = 0; i < engine->count; i++) {
        const struct holding holding = engine->holdings[i];
        if (holding.in_use && !all) {
            engine->holdings[kept++] = holding;
            continue;
        }
        engine->does->release(holding.memory);
        engine->room += (double)holding.bytes;
    }
    engine->count = kept;
}

void engine_trim(struct engine *engine)
{
    if (engine->gpu < 0)
        release_holdings(engine, false);
}

static void *take_new(struct engine *engine, size_t bytes, bool zeroed)
{
    void *memory = NULL;
    for (int32_t attempt = 0; attempt < 2 && memory == NULL && engine_works(engine); attempt++) {
        if (attempt > 0)
            release_holdings(engine, false);
        memory = (double)bytes <= engine->room ? engine->does->allocate(bytes, zeroed) : NULL;
    }
    if (memory == NULL && engine_works(engine))
        engine->status = FAIL(STARCG_NO_MEMORY, "out of memory: %s could not get %.3g GB more",
                              engine->gpu >= 0 ? "the GPU" : "the setup", (double)bytes / 1e9);
    engine->room -= memory != NULL ? (double)bytes : 0;
    return memory;
}

void *engine_take_for_good(struct engine *engine, size_t bytes)
{
    return take_new(engine, bytes, false);
}

static void *add_holding(struct engine *engine, size_t bytes, bool zeroed)
{
    if (engine_works(engine) &&
        !reserve(&engine->holdings, &engine->capacity, engine->count + 1, sizeof *engine->holdings))
        engine->status = STARCG_NO_MEMORY;
    void *const memory = take_new(engine, bytes, zeroed);
    if (memory != NULL)
        engine->holdings[engine->count++] = (struct holding){memory, bytes, true};
    return memory;
}

void *engine_take(struct engine *engine, int64_t count, size_t size)
{
    const size_t bytes = (size_t)count * size + ENGINE_SLACK;
    struct holding *best = NULL;
    for (int64_t i = 0; engine_works(engine) && i < engine->count; i++) {
        struct holding *const each = &engine->holdings[i];
        if (!each->in_use && each->bytes >= bytes && (best == NULL || each->bytes < best->bytes))
            best = each;
    }
    if (best == NULL || best->bytes > WASTE * bytes + LARGE_ALLOCATION)
        return add_holding(engine, bytes, false);
    best->in_use = true;
    return best->memory;
}

void *engine_take_zeroed(struct engine *engine, int64_t count, size_t size)
{
    return add_holding(engine, (size_t)count * size + ENGINE_SLACK, true);
}

void engine_give(struct engine *engine, const void *memory)
{
    for (int64_t i = 0; i < engine->count; i++)
        engine->holdings[i].in_use = engine->holdings[i].in_use && engine->holdings[i].memory != memory;
}

void engine_give_rows(struct engine *engine, const struct rows *rows)
{
    engine_give(engine, rows->starts);
    engine_give(engine, rows->columns);
    engine_give(engine, rows->values);
}

void engine_free(struct engine *engine)
{
    release_holdings(engine, true);
    free(engine->holdings);
    engine->holdings = NULL;
    engine->capacity = 0;
}

starcg_status engine_close(struct engine *engine)
{
    if (engine->count == 0)
        engine_wait(engine);
    engine_free(engine);
    if (engine->gpu >= 0)
        cuda_restore_context(engine->previous_context);
    return engine->status;
}

void engine_copy_in(struct engine *engine, void *to, const void *from, size_t bytes)
{
    if (engine_works(engine) && bytes > 0)
        engine->does->copy(engine, to, from, bytes, true);
}

void engine_copy_out(struct engine *engine, void *to, const void *from, size_t bytes)
{
    if (engine_works(engine) && bytes > 0)
        engine->does->copy(engine, to, from, bytes, false);
    if (!engine_works(engine) && to != NULL)
        memset(to, 0, bytes);
}

void *engine_import(struct engine *engine, const void *host, int64_t count, size_t size)
{
    if (engine->gpu < 0 || host == NULL)
        return (void *)host;
    void *const copy = engine_take(engine, count, size);
    engine_copy_in(engine, copy, host, (size_t)count * size);
    return copy;
}

struct rows engine_import_rows(struct engine *engine, const struct csr *matrix, double scale)
{
    struct rows rows = {.count = matrix->rows,
                        .cols = matrix->cols,
                        .entries = matrix->starts[matrix->rows],
                        .scale = scale,
                        .parts = matrix->parts};
    rows.starts = engine_import(engine, matrix->starts, rows.count + 1, sizeof *rows.starts);
    rows.columns = engine_import(engine, matrix->columns, rows.entries, sizeof *rows.columns);
    rows.values = engine_import(engine, matrix->values, rows.entries * rows.parts, sizeof *rows.values);
    return rows;
}

void *engine_export(struct engine *engine, struct engine *host, const void *memory, int64_t count, size_t size)
{
    void *const copy = engine->gpu < 0 ? (void *)memory : engine_take(host, count, size);
    if (engine->gpu >= 0 && copy != NULL)
        engine_copy_out(engine, copy, memory, (size_t)count * size);
    engine_fail(host, engine->status);
    return copy;
}

struct csr engine_export_rows(struct engine *engine, struct engine *host, const struct rows *rows)
{
    struct csr matrix = {.rows = rows->count, .cols = rows->cols, .parts = rows->parts};
    matrix.starts = engine_export(engine, host, rows->starts, rows->count + 1, sizeof *rows->starts);
    matrix.columns = engine_export(engine, host, rows->columns, rows->entries, sizeof *rows->columns);
    matrix.values = engine_export(engine, host, rows->values, rows->entries * rows->parts, sizeof *rows->values);
    return matrix;
}

void engine_run(struct engine *engine, enum pass pass, const void *call, int64_t count)
{
    if (engine_works(engine) && count > 0)
        engine->does->run(engine, pass, call, count);
}

void engine_prefix_sum(struct engine *engine, int64_t *lengths, int64_t count)
{
    if (engine_works(engine))
        engine->does->scan(engine, lengths, count);
}

int64_t engine_scan(struct engine *engine, int64_t *lengths, int64_t count)
{
    int64_t total = 0;
    if (!engine_works(engine))
        return 0;
    engine->does->scan(engine, lengths, count);
    engine_copy_out(engine, &total, lengths + count, sizeof total);
    return total;
}

void engine_fold_each(struct engine *engine, struct folding call, int64_t arrays, double *totals)
{
    enum { FEW = FOLD_LANES * FOLD_DEPTH };
    double few[FEW] = {0};
    if (call.count * arrays > FEW) {
        const int64_t left = folded_count(call.count), work = engine->work;
        call.to = engine_take(engine, left * arrays, sizeof(double));
        engine->work = call.count * arrays;
        engine_run(engine, PASS_fold_numbers, &call, left * arrays);
        engine->work = work;
        engine_fold_each(engine, (struct folding){call.to, NULL, left, call.largest}, arrays, totals);
        engine_give(engine, call.to);
        return;
    }
    engine_copy_out(engine, few, call.from, (size_t)(call.count * arrays) * sizeof *few);
    for (int64_t array = 0; array < arrays; array++) {
        totals[array] = 0;
        for (int64_t i = array * call.count; i < (array + 1) * call.count; i++)
            totals[array] = folded(call.largest, totals[array], few[i]);
    }
}

double engine_fold(struct engine *engine, const double *numbers, int64_t count, bool largest)
{
    double total = 0;
    engine_fold_each(engine, (struct folding){numbers, NULL, count, largest}, 1, &total);
    return total;
}

struct rows engine_start_rows(struct engine *engine, int64_t count, int64_t cols, int32_t parts)
{
    return (struct rows){count, cols, 0, engine_take(engine, count + 1, sizeof(int64_t)), NULL, NULL, 1, parts};
}

void engine_size_rows(struct engine *engine, struct rows *rows)
{
    rows->entries = engine_scan(engine, rows->starts, rows->count);
    rows->columns = engine_take(engine, rows->entries, sizeof *rows->columns);
    rows->values = engine_take(engine, rows->entries * rows->parts, sizeof *rows->values);
}

struct rows engine_adjoint(struct engine *engine, const struct rows *rows)
{
    const struct rows none = {0};
    return engine_works(engine) ? engine->does->adjoint(engine, rows) : none;
}

struct rows engine_galerkin(struct engine *engine, const struct galerkin *call)
{
    const struct rows none = {0};
    return engine_works(engine) ? engine->does->galerkin(engine, call) : none;
}
