/* The GPU engine, driven from the calling thread. It reports a matrix that it cannot handle as STARCG_NO_MEMORY, on
 * which the setup starts again on the CPU. */
#include <string.h>

#include "base/error.h"
#include "cuda/device.h"
#include "cuda/setup/setup.h"
#include "runtime/starpu/cuda_driver.h"
#include "sparse/engine/engine.h"

static void check(struct engine *engine, const char *fault)
{
    if (fault != NULL && engine_works(engine))
        engine->status = FAIL(STARCG_DEVICE_ERROR, "the GPU failed in the preconditioner's setup: %s", fault);
}

void engine_wait_for_gpu(struct engine *engine)
{
    check(engine, gpu_copy(NULL, NULL, 0));
}

static void fill_piece(void *host, void *piece, int64_t first, int64_t count)
{
    memcpy(piece, (const char *)host + first, (size_t)count);
}

static void empty_piece(void *host, void *piece, int64_t first, int64_t count)
{
    memcpy((char *)host + first, piece, (size_t)count);
}

static void copy(struct engine *engine, void *to, const void *from, size_t bytes, bool to_gpu)
{
    void *const source = (void *)from;
    const struct staged_copy copy = {
        engine->gpu,         to_gpu ? to : source, (int64_t)bytes, 1, to_gpu, to_gpu ? fill_piece : empty_piece,
        to_gpu ? source : to};
    const bool large = staged_copy_pays(engine->staging, engine->gpu, bytes);
    if (large)
        engine_wait_for_gpu(engine);
    check(engine, large ? staged_copy_run(engine->staging, &copy) : gpu_copy(to, from, bytes));
}

static void scan(struct engine *engine, int64_t *lengths, int64_t count)
{
    void *const work = engine_take(engine, (int64_t)cuda_scan(lengths, count, NULL), 1);
    if (work != NULL)
        cuda_scan(lengths, count, work);
    engine_give(engine, work);
}

static struct rows adjoint(struct engine *engine, const struct rows *rows)
{
    if (rows->entries >= INT32_MAX)
        engine_fail(engine, STARCG_NO_MEMORY);
    struct rows made = engine_start_rows(engine, rows->cols, rows->count, rows->parts);
    made.entries = rows->entries;
    made.columns = engine_take(engine, rows->entries, sizeof(int32_t));
    made.values = engine_take(engine, rows->values != NULL ? rows->entries * rows->parts : 0, sizeof(double));
    void *const work = engine_works(engine) ? engine_take(engine, (int64_t)cuda_adjoint(rows, &made, NULL), 1) : NULL;
    if (work != NULL)
        cuda_adjoint(rows, &made, work);
    engine_give(engine, work);
    return made;
}

/* Merging rows is the faster way, but its cost is quadratic in their length. */
static struct rows multiply(struct engine *engine, const struct rows *a, const struct rows *b,
                            const struct galerkin *whole)
{
    if (whole->has_hubs)
        return engine_sorted_product(engine, a, b);
    struct multiplication call = {*a, *b, engine_start_rows(engine, a->count, b->cols, a->parts), whole->run, NULL};
    int32_t too_long = 0;
    call.too_long = engine_import(engine, &too_long, 1, sizeof too_long);
    if (engine_works(engine))
        cuda_multiply_rows(&call);
    engine_copy_out(engine, &too_long, call.too_long, sizeof too_long);
    if (too_long) {
        engine_give(engine, call.too_long);
        engine_give_rows(engine, &call.c);
        return engine_sorted_product(engine, a, b);
    }
    engine_size_rows(engine, &call.c);
    if (engine_works(engine))
        cuda_multiply_rows(&call);
    engine_give(engine, call.too_long);
    return call.c;
}

static struct rows galerkin(struct engine *engine, const struct galerkin *call)
{
    const struct rows half = multiply(engine, &call->a, &call->p, call);
    struct rows coarse = multiply(engine, &call->r, &half, call);
    engine_give_rows(engine, &half);
    if (coarse.entries > call->most_entries) {
        engine_give_rows(engine, &coarse);
        coarse.count = 0;
    }
    return coarse;
}

struct engine engine_on_gpu(int32_t gpu, double room, struct staging_area *staging)
{
    static const struct engine_functions functions = {gpu_allocate, gpu_free, copy,    cuda_run_pass,
                                                      scan,         adjoint,  galerkin};
    return (struct engine){
        .does = &functions, .gpu = gpu, .previous_context = cuda_enter_gpu(gpu), .staging = staging, .room = room};
}

void engine_leave_gpu(const struct engine *engine)
{
    cuda_restore_context(engine->previous_context);
}
