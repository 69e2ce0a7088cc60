#include "runtime/batch.h"

#include <pthread.h>

#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/forecast.h"
#include "runtime/model.h"
#include "runtime/runtime.h"

/* Fewer launches than this gain nothing from a CUDA graph. */
enum { GRAPH_STEPS = 8 };

struct batch {
    struct named_codelet *named;
    struct forecast forecast;
    bool scheduled, timed;
    struct step *steps;
    int64_t count;
    size_t bytes; /* summed over the steps */

    struct starpu_data_descr *buffers; /* each handle once */
    int32_t buffer_count;
    int32_t (*slots)[STEP_BUFFERS]; /* where each step's handles are among them */

    /* A graph holds addresses, which change when StarPU evicts or moves the data. */
    struct gpu_graph *graph;
    uintptr_t *addresses;
    int32_t worker;
    int64_t runs; /* with these addresses */
};

struct batch_run {
    struct batch *batch;
    void **buffers;
    bool on_gpu;
};

static void run_steps(void *context)
{
    const struct batch_run *const run = context;
    for (int64_t s = 0; s < run->batch->count; s++) {
        struct step *const step = &run->batch->steps[s];
        void *buffers[STEP_BUFFERS];
        for (int32_t i = 0; i < step->buffer_count; i++)
            buffers[i] = run->buffers[run->batch->slots[s][i]];
        (run->on_gpu ? step->codelet->cuda_funcs[0] : step->codelet->cpu_funcs[0])(buffers, step->argument);
    }
}

static void run_on_cpu(void *buffers[], void *argument)
{
    run_steps(&(struct batch_run){argument, buffers, false});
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

/* The second run records a graph: by then the kernels are loaded, and the batch has shown that it recurs. */
static void run_on_gpu(void *buffers[], void *argument)
{
    struct batch *const batch = argument;
    struct batch_run run = {batch, buffers, true};
    gpu_stream stream = starpu_cuda_get_local_stream();
    if (!stayed_put(batch, buffers)) {
        gpu_graph_free(batch->graph);
        batch->graph = NULL;
        batch->runs = 0;
    }
    if (++batch->runs == 2 && batch->count >= GRAPH_STEPS)
        batch->graph = gpu_graph_record(stream, run_steps, &run);
    if (batch->graph != NULL)
        gpu_graph_launch(batch->graph, stream);
    else
        run_steps(&run);
    runtime_report_fault(gpu_take_error());
}
#endif

static size_t batch_size(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    return ((const struct batch *)task->cl_arg)->bytes;
}

static uint32_t batch_footprint(struct starpu_task *task)
{
    return size_class(batch_size(task, 0));
}

static double batch_forecast(struct starpu_task *task, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)implementation;
    return ((const struct batch *)task->cl_arg)
        ->forecast.microseconds[arch->devices[0].type == STARPU_CUDA_WORKER ? ON_GPU : ON_CPU];
}

/* Two codelets of one name: StarPU times the tasks of one for its history, and takes starcg's forecast from that
 * history for the other. StarPU keeps pointers to them, and may outlive starcg's use of it, so they are never freed. */
struct named_codelet {
    struct starpu_codelet timed, foreseen;
    struct starpu_perfmodel history, forecast;
    struct timings timings;
    int64_t loaded; /* the runtime's generation when the timings were */
    struct named_codelet *next;
    char name[160];
};

static void name_codelet(struct named_codelet *named, const char *name)
{
    snprintf(named->name, sizeof named->name, "%s", name);
    named->history = (struct starpu_perfmodel){
        .type = STARPU_HISTORY_BASED, .symbol = named->name, .footprint = batch_footprint, .size_base = batch_size};
    named->forecast = (struct starpu_perfmodel){.type = STARPU_PER_ARCH, .arch_cost_function = batch_forecast};
    named->timed =
        (struct starpu_codelet){.name = named->name, .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {run_on_cpu}};
#if WITH_CUDA
    named->timed.cuda_funcs[0] = run_on_gpu;
    named->timed.cuda_flags[0] = STARPU_CUDA_ASYNC;
#endif
    named->foreseen = named->timed;
    named->timed.model = &named->history;
    named->foreseen.model = &named->forecast;
}

/* Keeps a batch from the groups that is_spare_worker tells of, where StarPU before 1.4.10 also loses its data. */
static int takes_one_worker(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    (void)task, (void)implementation;
    return worker < starpu_worker_get_count();
}

/* Gives the batch its codelets and its forecast. */
static void take_name(struct batch *batch, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct named_codelet *all;
    pthread_mutex_lock(&lock);
    struct named_codelet *found = all;
    while (found != NULL && strcmp(found->name, name) != 0)
        found = found->next;
    if (found == NULL && (found = allocate_zeroed(1, sizeof *found)) != NULL) {
        name_codelet(found, name);
        found->next = all;
        all = found;
    }
    if (found != NULL && batch->scheduled && found->loaded != runtime_generation()) {
        timings_load(found->name, &found->timings);
        found->loaded = runtime_generation();
        found->timed.can_execute = found->foreseen.can_execute =
            starpu_combined_worker_get_count() > 0 ? takes_one_worker : NULL;
    }
    if (found != NULL)
        batch->forecast = forecast_for(&found->timings, batch->bytes);
    batch->named = found;
    pthread_mutex_unlock(&lock);
}

/* "starcg_batch_gather+spmv": each kind of step once, in order. */
static void name_batch(struct batch *batch)
{
    const struct step *const steps = batch->steps;
    static const char prefix[] = "starcg_";
    char name[sizeof((struct named_codelet *)NULL)->name] = "";
    for (int64_t s = 0; s < batch->count; s++) {
        int64_t first = 0;
        while (steps[first].codelet != steps[s].codelet)
            first++;
        const char *const own = codelet_name(steps[s].codelet);
        const size_t used = strlen(name), skip = strncmp(own, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
        if (first == s)
            snprintf(name + used, sizeof name - used, "%s%s", s == 0 ? "starcg_batch_" : "+", own + skip);
    }
    for (char *slash = name; (slash = strpbrk(slash, "/.")) != NULL;)
        *slash = '_'; /* the name becomes that of a file */
    take_name(batch, name);
}

/* The handle's place among the batch's buffers. Its first use decides whether its old contents are needed. */
static int32_t add_buffer(struct batch *batch, struct starpu_data_descr buffer)
{
    int32_t slot = 0;
    while (slot < batch->buffer_count && batch->buffers[slot].handle != buffer.handle)
        slot++;
    if (slot == batch->buffer_count)
        batch->buffers[batch->buffer_count++] = buffer;
    batch->buffers[slot].mode |= buffer.mode & STARPU_W;
    batch->bytes += starpu_data_get_size(buffer.handle);
    return slot;
}

struct batch *batch_create(const struct step *steps, int64_t count, bool scheduled)
{
    struct batch *const batch = allocate_zeroed(1, sizeof *batch);
    if (batch == NULL)
        return NULL;
    int64_t uses = 0;
    for (int64_t s = 0; s < count; s++)
        uses += steps[s].buffer_count;
    batch->count = count;
    batch->scheduled = scheduled;
    batch->steps = allocate(count, sizeof *steps);
    batch->slots = allocate(count, sizeof *batch->slots);
    batch->buffers = allocate(uses, sizeof *batch->buffers);
    batch->addresses = allocate_zeroed(uses, sizeof *batch->addresses);
    if (!batch->steps || !batch->slots || !batch->buffers || !batch->addresses) {
        batch_free(batch);
        return NULL;
    }
    memcpy(batch->steps, steps, (size_t)count * sizeof *steps);
    for (int64_t s = 0; s < count; s++)
        for (int32_t i = 0; i < steps[s].buffer_count; i++)
            batch->slots[s][i] = add_buffer(batch, steps[s].buffers[i]);
    name_batch(batch);
    if (batch->named == NULL) {
        batch_free(batch);
        return NULL;
    }
    batch->timed = !scheduled || !batch->forecast.calibrated || environment_count("STARPU_CALIBRATE", 0) > 0;
    return batch;
}

bool batch_matches(const struct batch *batch, const struct step *steps, int64_t count)
{
    return batch->count == count && memcmp((const void *)batch->steps, steps, (size_t)count * sizeof *steps) == 0;
}

struct task_spec batch_task(struct batch *batch, bool recurring)
{
    const struct step *const step = batch->steps;
    if (batch->count == 1 && !batch->scheduled)
        return (struct task_spec){step->codelet, step->buffers, step->buffer_count, step->argument, 0, 0};
    return (struct task_spec){recurring && batch->timed ? &batch->named->timed : &batch->named->foreseen,
                              batch->buffers,
                              batch->buffer_count,
                              batch,
                              0,
                              0};
}

bool batch_is_calibrated(const struct batch *batch)
{
    return batch->forecast.calibrated;
}

void batch_free(struct batch *batch)
{
#if WITH_CUDA
    gpu_graph_free(batch->graph);
#endif
    free(batch->steps);
    free(batch->slots);
    free(batch->buffers);
    free(batch->addresses);
    free(batch);
}
