#include "runtime/batch/batch.h"

#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/batch/batch_codelet.h"
#include "runtime/starpu/runtime.h"

struct batch {
    struct batch_task_model model;
    struct batch_setting setting;
    bool timed;
    struct step_list list;
    uint32_t rewrites;   /* of its steps */
    bool looped_at_once; /* in its last run on a GPU, or in its graph */

    struct starpu_data_descr *buffers; /* each handle once */
    int32_t buffer_count;
    int32_t (*slots)[STEP_BUFFERS]; /* where each step's handles are among them */

    /* A graph holds addresses, which change when StarPU evicts or moves the data. */
    struct gpu_graph *graph;
    uintptr_t *addresses;
    int32_t worker;
    int64_t runs; /* with these addresses */
};

/* Some of a batch's steps, during a task. */
struct span {
    struct batch *batch;
    void **buffers;
    bool on_gpu;
    int64_t begin, end;
};

static void find_buffers(const struct span *span, int64_t step, void **buffers)
{
    for (int32_t i = 0; i < span->batch->list.steps[step].buffer_count; i++)
        buffers[i] = span->buffers[span->batch->slots[step][i]];
}

static void run_share(const void *context, int32_t member)
{
    const struct span span = *(const struct span *)context;
    for (int64_t s = span.begin; s < span.end; s++) {
        struct step *const step = &span.batch->list.steps[s];
        void *buffers[STEP_BUFFERS];
        if (step->member != member)
            continue;
        find_buffers(&span, s, buffers);
        (span.on_gpu ? step->codelet->cuda_funcs[0] : step->codelet->cpu_funcs[0])(buffers, step->argument);
    }
}

/* Only a stage with steps for other members than the leader is shared out. */
static void run_stages(struct span stage, int64_t begin, int64_t end)
{
    const struct step *const steps = stage.batch->list.steps;
    for (stage.begin = begin; stage.begin < end; stage.begin = stage.end) {
        bool shared = false;
        for (stage.end = stage.begin; stage.end < end && steps[stage.end].stage == steps[stage.begin].stage;)
            shared |= steps[stage.end++].member != 0;
        if (shared)
            parallel_task_run(stage.batch->setting.parallel, run_share, &stage);
        else
            run_share(&stage, 0);
    }
}

static bool run_loop_at_once(const struct span *whole)
{
    const struct step_list *const list = &whole->batch->list;
    void *buffers[SHORT_LOOP][STEP_BUFFERS];
    if (!whole->on_gpu || list->at_once == NULL || list->looped > SHORT_LOOP)
        return false;
    for (int64_t s = 0; s < list->looped; s++)
        find_buffers(whole, s, buffers[s]);
    return list->at_once(list, buffers);
}

static void run_step_list(void *context)
{
    const struct span *const whole = context;
    const struct step_list *const list = &whole->batch->list;
    whole->batch->looped_at_once = run_loop_at_once(whole);
    for (int64_t round = whole->batch->looped_at_once ? list->rounds : 0; round < list->rounds; round++)
        run_stages(*whole, 0, list->looped);
    run_stages(*whole, list->looped, list->count);
}

static void run_on_cpu(void *buffers[], void *argument)
{
    struct batch *const batch = argument;
    relay_on_start();
    if (batch->setting.parallel != NULL)
        parallel_task_begin(batch->setting.parallel);
    run_step_list(&(struct span){.batch = batch, .buffers = buffers});
    if (batch->setting.parallel != NULL)
        parallel_task_end(batch->setting.parallel);
}

static int64_t step_runs(const struct step_list *list)
{
    return list->looped * list->rounds + list->count - list->looped;
}

#if WITH_CUDA
/* Notes where the data are now, and says whether that is where they were. */
static bool stayed_put(struct batch *batch, void *buffers[])
{
    bool same = batch->worker == starpu_worker_get_id();
    batch->worker = starpu_worker_get_id();
    for (int32_t i = 0; i < batch->buffer_count; i++) {
        same = same && batch->addresses[i] == STARPU_VECTOR_GET_PTR(buffers[i]);
        batch->addresses[i] = STARPU_VECTOR_GET_PTR(buffers[i]);
    }
    return same;
}

/* The second run records a graph: by then the kernels are loaded, and the batch has shown that it recurs. StarPU starts
 * a task only when those that it depends on have ended, so its graph need not queue behind the task before it. */
static void run_on_gpu(void *buffers[], void *argument)
{
    struct batch *const batch = argument;
    struct span whole = {.batch = batch, .buffers = buffers, .on_gpu = true};
    gpu_stream stream = starpu_cuda_get_local_stream();
    if (!stayed_put(batch, buffers)) {
        gpu_graph_free(batch->graph);
        batch->graph = NULL;
        batch->runs = 0;
    }
    if (++batch->runs == 2 && step_runs(&batch->list) > 1)
        batch->graph = gpu_graph_record(stream, run_step_list, &whole);
    if (batch->graph != NULL)
        gpu_graph_launch(batch->graph, stream, batch->setting.built_in && !batch->timed);
    else
        run_step_list(&whole);
    fault_in_task(gpu_take_error());
    if (batch->looped_at_once)
        *batch->setting.rewrites |= 1U << REWRITE_LOOP;
    relay_on_start();
}
#define CUDA_MEMBERS .cuda_funcs = {run_on_gpu}, .cuda_flags = {STARPU_CUDA_ASYNC},
#else
#define CUDA_MEMBERS
#endif

/* The handle's place among the batch's buffers. Its first use decides whether its old contents are needed. */
static int32_t add_buffer(struct batch *batch, struct starpu_data_descr buffer)
{
    int32_t slot = 0;
    while (slot < batch->buffer_count && batch->buffers[slot].handle != buffer.handle)
        slot++;
    if (slot == batch->buffer_count)
        batch->buffers[batch->buffer_count++] = buffer;
    batch->buffers[slot].mode |= buffer.mode & STARPU_W;
    return slot;
}

static bool fill_batch(struct batch *batch, const struct step_list *list)
{
    static const struct starpu_codelet pattern = {
        .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {run_on_cpu}, CUDA_MEMBERS};
    const struct step *const steps = list->steps;
    int64_t uses = 0;
    for (int64_t s = 0; s < list->count; s++) {
        uses += steps[s].buffer_count;
        batch->rewrites |= steps[s].rewrites;
    }
    batch->list = *list;
    batch->list.steps = allocate(list->count, sizeof *steps);
    batch->slots = allocate(list->count, sizeof *batch->slots);
    batch->buffers = allocate(uses, sizeof *batch->buffers);
    batch->addresses = allocate_zeroed(uses, sizeof *batch->addresses);
    if (!batch->list.steps || !batch->slots || !batch->buffers || !batch->addresses)
        return false;
    memcpy(batch->list.steps, steps, (size_t)list->count * sizeof *steps);
    for (int64_t s = 0; s < list->count; s++)
        for (int32_t i = 0; i < steps[s].buffer_count; i++) {
            batch->slots[s][i] = add_buffer(batch, steps[s].buffers[i]);
            batch->model.bytes +=
                starpu_data_get_size(steps[s].buffers[i].handle) * (size_t)(s < list->looped ? list->rounds : 1);
        }
    return find_batch_codelet(steps, list->count, &pattern, batch->setting.scheduled, &batch->model);
}

struct batch *batch_create(const struct step_list *list, struct batch_setting setting)
{
    struct batch *const batch = allocate_zeroed(1, sizeof *batch);
    if (batch == NULL)
        return NULL;
    batch->setting = setting;
    if (!fill_batch(batch, list)) {
        batch_free(batch);
        return NULL;
    }
    batch->timed = !setting.scheduled || !batch_is_calibrated(batch) || environment_count("STARPU_CALIBRATE", 0) > 0;
    return batch;
}

bool batch_matches(const struct batch *batch, const struct step_list *list)
{
    const struct step_list *const own = &batch->list;
    return own->count == list->count && own->looped == list->looped && own->rounds == list->rounds &&
           memcmp((const void *)own->steps, list->steps, (size_t)own->count * sizeof *own->steps) == 0;
}

struct task_spec batch_task(struct batch *batch, bool recurring)
{
    const struct step *const step = batch->list.steps;
    *batch->setting.rewrites |= batch->rewrites;
    if (step_runs(&batch->list) == 1 && !batch->setting.scheduled)
        return (struct task_spec){step->codelet, step->buffers, step->buffer_count, step->argument, 0, 0};
    return (struct task_spec){.codelet = recurring && batch->timed ? batch->model.timed : batch->model.foreseen,
                              .buffers = batch->buffers,
                              .buffer_count = batch->buffer_count,
                              .argument = batch};
}

bool batch_is_calibrated(const struct batch *batch)
{
    return batch->model.forecast.calibrated;
}

void batch_free(struct batch *batch)
{
#if WITH_CUDA
    gpu_graph_free(batch->graph);
#endif
    free(batch->list.steps);
    free(batch->slots);
    free(batch->buffers);
    free(batch->addresses);
    free(batch);
}
