#include "runtime/batch.h"

#include <pthread.h>

#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/model.h"
#include "runtime/runtime.h"

/* Fewer launches than this gain nothing from a CUDA graph. */
enum { GRAPH_STEPS = 8 };

struct batch {
    struct starpu_codelet *codelet;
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

static uint32_t batch_footprint(struct starpu_task *task)
{
    return size_class(((const struct batch *)task->cl_arg)->bytes);
}

/* StarPU keeps pointers to a codelet and its model, and may outlive starcg's use of it, so these are never freed. */
struct named_codelet {
    struct starpu_codelet codelet;
    struct starpu_perfmodel model;
    struct named_codelet *next;
    char name[160];
};

static struct starpu_codelet *codelet_named(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct named_codelet *all;
    pthread_mutex_lock(&lock);
    struct named_codelet *found = all;
    while (found != NULL && strcmp(found->name, name) != 0)
        found = found->next;
    if (found == NULL && (found = allocate_zeroed(1, sizeof *found)) != NULL) {
        snprintf(found->name, sizeof found->name, "%s", name);
        found->model.type = STARPU_HISTORY_BASED;
        found->model.symbol = found->name;
        found->model.footprint = batch_footprint;
        found->codelet.name = found->name;
        found->codelet.model = &found->model;
        found->codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
        found->codelet.cpu_funcs[0] = run_on_cpu;
#if WITH_CUDA
        found->codelet.cuda_funcs[0] = run_on_gpu;
        found->codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
#endif
        found->next = all;
        all = found;
    }
    pthread_mutex_unlock(&lock);
    return found != NULL ? &found->codelet : NULL;
}

/* "starcg_gather+spmv": each kind of step once, in order. */
static struct starpu_codelet *codelet_for(const struct step *steps, int64_t count)
{
    static const char prefix[] = "starcg_";
    char name[sizeof((struct named_codelet *)NULL)->name] = "";
    for (int64_t s = 0; s < count; s++) {
        int64_t first = 0;
        while (steps[first].codelet != steps[s].codelet)
            first++;
        const char *const own = codelet_name(steps[s].codelet);
        const size_t used = strlen(name), skip = strncmp(own, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
        if (first == s)
            snprintf(name + used, sizeof name - used, "%s%s", s == 0 ? "starcg_batch_" : "+", own + skip);
    }
    for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
        *slash = '_'; /* the name becomes that of a file */
    return codelet_named(name);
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

struct batch *batch_create(const struct step *steps, int64_t count)
{
    struct batch *const batch = allocate_zeroed(1, sizeof *batch);
    if (batch == NULL)
        return NULL;
    int64_t uses = 0;
    for (int64_t s = 0; s < count; s++)
        uses += steps[s].buffer_count;
    batch->count = count;
    batch->codelet = count == 1 ? steps->codelet : codelet_for(steps, count);
    batch->steps = allocate(count, sizeof *steps);
    batch->slots = allocate(count, sizeof *batch->slots);
    batch->buffers = allocate(uses, sizeof *batch->buffers);
    batch->addresses = allocate_zeroed(uses, sizeof *batch->addresses);
    if (!batch->codelet || !batch->steps || !batch->slots || !batch->buffers || !batch->addresses) {
        batch_free(batch);
        return NULL;
    }
    memcpy(batch->steps, steps, (size_t)count * sizeof *steps);
    for (int64_t s = 0; s < count; s++)
        for (int32_t i = 0; i < steps[s].buffer_count; i++)
            batch->slots[s][i] = add_buffer(batch, steps[s].buffers[i]);
    return batch;
}

bool batch_matches(const struct batch *batch, const struct step *steps, int64_t count)
{
    return batch->count == count && memcmp((const void *)batch->steps, steps, (size_t)count * sizeof *steps) == 0;
}

struct task_spec batch_task(struct batch *batch)
{
    const struct step *const step = batch->steps;
    if (batch->count == 1)
        return (struct task_spec){step->codelet, step->buffers, step->buffer_count, step->argument, 0, 0};
    return (struct task_spec){batch->codelet, batch->buffers, batch->buffer_count, batch, 0, 0};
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
