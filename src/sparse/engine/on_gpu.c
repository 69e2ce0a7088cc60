/* The GPU engine, on the default stream of the thread that drives it. It reports a matrix that it cannot handle as
 * STARCG_NO_MEMORY, on which its caller starts again on the CPU. */
#include <starpu.h>

#include "base/error.h"
#include "cuda/device.h"
#include "cuda/setup/setup.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/staged_copy.h"
#include "sparse/engine/engine.h"

static void check(struct engine *engine, const char *fault)
{
    if (fault != NULL && engine_works(engine))
        engine->status = FAIL(STARCG_DEVICE_ERROR, "the GPU failed: %s", fault);
}

static void *allocate_bytes(size_t bytes, bool zeroed)
{
    return zeroed ? gpu_allocate_zeroed(bytes) : gpu_allocate(bytes);
}

static void copy(struct engine *engine, void *to, const void *from, size_t bytes, bool to_gpu)
{
    check(engine, staged_copy((struct bus_copy){engine->gpu, to, from, bytes, to_gpu}));
}

static void wait_for_stream(struct engine *engine)
{
    check(engine, gpu_copy(NULL, NULL, 0));
}

static void run(const struct engine *engine, enum pass pass, const void *call, int64_t count)
{
    (void)engine;
    cuda_run_pass(pass, call, count);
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

struct engine engine_on_gpu(int32_t gpu, double room)
{
    static const struct engine_functions functions = {allocate_bytes, gpu_free, copy,    wait_for_stream, run,
                                                      scan,           adjoint,  galerkin};
    return (struct engine){
        .does = &functions, .gpu = gpu, .previous_context = cuda_enter_gpu(gpu), .worker = -1, .room = room};
}

struct engine engine_on_worker(int32_t worker, double room)
{
    struct engine engine = engine_on_gpu(starpu_worker_get_devid(worker), room);
    engine.worker = worker;
    return engine;
}
