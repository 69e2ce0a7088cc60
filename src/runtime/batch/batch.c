#include "runtime/batch/batch.h"

#include <math.h>

#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/batch/batch_codelet.h"
#include "runtime/starpu/runtime.h"

struct batch {
    struct foreseen foreseen; /* its tasks' argument begins here */
    struct batch_setting setting;
    struct batch_codelet *codelet;
    struct task_work workloads[WORKER_KINDS];
    _Atomic bool calibrated[WORKER_KINDS];
    bool recalibrates;
    int64_t forecast_version;

    struct step_list list;
    uint32_t rewrites;   /* of its steps */
    bool looped_at_once; /* in its last run on a GPU, or in its graph */

    struct starpu_data_descr *buffers; /* each handle once */
    int32_t buffer_count;
    int32_t (*slots)[STEP_BUFFERS]; /* where each step's handles are among them */

    /* A graph holds addresses, which change when StarPU evicts or moves the data. */
    struct gpu_graph *graph;
    uintptr_t *addresses;
    int32_t gpu;
    int64_t runs; /* with these addresses */
};

/* Some of a batch's steps, during a task. */
struct span {
    struct batch *batch;
    void **buffers;
    const struct batch_note *note;
    struct parallel_task *parallel; /* NULL to run all shares */
    bool on_gpu;
    int64_t begin, end, round;
};

enum { ALL_SHARES = -1 };

static void find_buffers(const struct span *span, int64_t step, void **buffers)
{
    for (int32_t i = 0; i < span->batch->list.steps[step].buffer_count; i++)
        buffers[i] = span->buffers[span->batch->slots[step][i]];
}

/* A GPU's operation is timed from the host, which has to wait for it. */
static void note_operation(const struct span *span, struct event event)
{
#if WITH_CUDA
    if (span->on_gpu)
        gpu_wait(starpu_cuda_get_local_stream());
#endif
    event.kind = EVENT_OPERATION;
    event.end = starpu_timing_now();
    activity_note_operation(span->note->activity, event);
}

static struct turns turn_of(const struct span *span, const struct step *step)
{
    const struct turns all = span->note->event.turns;
    return (struct turns){all.run, all.first + span->round * span->batch->list.period + step->place.turn,
                          all.count > 0};
}

static void run_share(const void *context, int32_t share)
{
    const struct span span = *(const struct span *)context;
    const bool timed = span.note->activity != NULL;
    for (int64_t s = span.begin; s < span.end; s++) {
        struct step *const step = &span.batch->list.steps[s];
        void *buffers[STEP_BUFFERS];
        if (share != ALL_SHARES && step->place.share != share)
            continue;
        const double start = timed ? starpu_timing_now() : 0;
        find_buffers(&span, s, buffers);
        (span.on_gpu ? step->codelet->cuda_funcs[0] : step->codelet->cpu_funcs[0])(buffers, step->argument);
        if (timed)
            note_operation(&span, (struct event){.block = step->place.block,
                                                 .name = codelet_name(step->codelet),
                                                 .start = start,
                                                 .turns = turn_of(&span, step)});
    }
}

/* Only a stage with steps in several shares is shared out. */
static void run_stages(struct span stage, int64_t begin, int64_t end)
{
    const struct step *const steps = stage.batch->list.steps;
    for (stage.begin = begin; stage.begin < end; stage.begin = stage.end) {
        const struct step_place first = steps[stage.begin].place;
        bool shared = false;
        for (stage.end = stage.begin; stage.end < end && steps[stage.end].place.stage == first.stage;)
            shared |= steps[stage.end++].place.share != first.share;
        if (shared && stage.parallel != NULL)
            parallel_task_run(stage.parallel, run_share, &stage);
        else
            run_share(&stage, ALL_SHARES);
    }
}

static bool run_loop_at_once(const struct span *whole)
{
    const struct step_list *const list = &whole->batch->list;
    void *buffers[SHORT_LOOP][STEP_BUFFERS];
    if (!whole->on_gpu || list->at_once == NULL || list->looped > SHORT_LOOP)
        return false;
    struct event event = {.name = "starcg_cg_loop", .start = starpu_timing_now(), .turns = whole->note->event.turns};
    for (int64_t s = 0; s < list->looped; s++)
        find_buffers(whole, s, buffers[s]);
    const bool ran = list->at_once(list, buffers);
    if (ran && whole->note->activity != NULL)
        note_operation(whole, event);
    return ran;
}

static void run_step_list(void *context)
{
    struct span whole = *(const struct span *)context;
    const struct step_list *const list = &whole.batch->list;
    whole.batch->looped_at_once = run_loop_at_once(&whole);
    for (whole.round = whole.batch->looped_at_once ? list->rounds : 0; whole.round < list->rounds; whole.round++)
        run_stages(whole, 0, list->looped);
    whole.round = 0;
    run_stages(whole, list->looped, list->count);
}

/* Timing its operations slows a task down, so that one is no sample. */
static void offer_sample(struct batch *batch, struct batch_note *note, enum worker_kind kind)
{
    if (batch->setting.foreseen && (batch->recalibrates || !batch->calibrated[kind]) && note->activity == NULL)
        note->event.sample = (struct timing_sample){&batch->codelet->timings, batch->workloads[kind].bytes};
}

static void run_on_cpu(void *buffers[], void *argument)
{
    struct batch *const batch = argument;
    struct batch_note *const note = current_task_note();
    struct span whole = {.batch = batch, .buffers = buffers, .note = note};
    if (batch->setting.parallel != NULL &&
        parallel_task_begin(batch->setting.parallel, batch->foreseen.microseconds[ON_CPU]))
        whole.parallel = batch->setting.parallel;
    run_step_list(&whole);
    if (whole.parallel != NULL)
        parallel_task_end(whole.parallel);
    offer_sample(batch, note, ON_CPU);
}

int64_t batch_step_runs(const struct batch *batch)
{
    return batch->list.looped * batch->list.rounds + batch->list.count - batch->list.looped;
}

int64_t step_list_turns(const struct step_list *list)
{
    int64_t turns = list->rounds * list->period;
    for (int64_t s = list->looped; s < list->count; s++)
        turns = max64(turns, list->steps[s].place.turn + 1);
    return turns;
}

#if WITH_CUDA
/* In steps: a round that keeps a GPU busy for longer than a graph's launch takes. */
enum { LONG_LOOP = 16 };

/* Notes where the data are now, and says whether that is where they were. */
static bool stayed_put(struct batch *batch, void *buffers[])
{
    const int32_t gpu = starpu_worker_get_devid(starpu_worker_get_id());
    bool same = batch->gpu == gpu;
    batch->gpu = gpu;
    for (int32_t i = 0; i < batch->buffer_count; i++) {
        same = same && batch->addresses[i] == STARPU_VECTOR_GET_PTR(buffers[i]);
        batch->addresses[i] = STARPU_VECTOR_GET_PTR(buffers[i]);
    }
    return same;
}

/* The second run records a graph: by then the kernels are loaded, and the batch has shown that it recurs. */
static void launch_whole(struct span whole, gpu_stream stream)
{
    struct batch *const batch = whole.batch;
    if (batch->runs == 2 && batch_step_runs(batch) > 1)
        batch->graph = gpu_graph_record(stream, run_step_list, &whole);
    if (batch->graph != NULL)
        gpu_graph_launch(batch->graph, stream);
    else
        run_step_list(&whole);
}

static void run_round(void *context)
{
    const struct span *const whole = context;
    run_stages(*whole, 0, whole->batch->list.looped);
}

/* Recording takes as long as running, so a long loop's graph has one round, and is made while the first one runs. */
static void launch_by_rounds(struct span whole, gpu_stream stream)
{
    struct batch *const batch = whole.batch;
    for (int64_t round = 0; round < batch->list.rounds; round++) {
        if (batch->runs == 1 && round == 1)
            batch->graph = gpu_graph_record(stream, run_round, &whole);
        if (batch->graph != NULL)
            gpu_graph_launch(batch->graph, stream);
        else
            run_round(&whole);
    }
    run_stages(whole, batch->list.looped, batch->list.count);
}

static void run_on_gpu(void *buffers[], void *argument)
{
    struct batch *const batch = argument;
    struct batch_note *const note = current_task_note();
    struct span whole = {.batch = batch, .buffers = buffers, .note = note, .on_gpu = true};
    const bool is_long_loop = batch->list.rounds > 1 && batch->list.looped >= LONG_LOOP;
    if (!stayed_put(batch, buffers)) {
        gpu_graph_free(batch->graph);
        batch->graph = NULL;
        batch->runs = 0;
    }
    batch->runs += note->activity == NULL;
    if (note->activity != NULL)
        run_step_list(&whole);
    else
        (is_long_loop ? launch_by_rounds : launch_whole)(whole, starpu_cuda_get_local_stream());
    fault_in_task(gpu_take_error());
    if (batch->looped_at_once)
        *batch->setting.rewrites |= 1U << REWRITE_LOOP;
    if (batch->runs > 2)
        offer_sample(batch, note, ON_GPU);
}
#define CUDA_MEMBERS .cuda_funcs = {run_on_gpu}, .cuda_flags = {STARPU_CUDA_ASYNC},
#else
#define CUDA_MEMBERS
#endif

/* The handle's place among the batch's buffers, which `table` hashes with linear probing; it holds places from 1. The
 * handle's first use decides whether its old contents are needed. */
static int32_t add_buffer(struct batch *batch, int32_t *table, int64_t size, struct starpu_data_descr buffer)
{
    int64_t at = (int64_t)((uintptr_t)buffer.handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) % size;
    while (table[at] > 0 && batch->buffers[table[at] - 1].handle != buffer.handle)
        at = (at + 1) % size;
    if (table[at] == 0) {
        batch->buffers[batch->buffer_count++] = buffer;
        table[at] = batch->buffer_count;
    }
    batch->buffers[table[at] - 1].mode |= buffer.mode & STARPU_W;
    return table[at] - 1;
}

static bool list_buffers(struct batch *batch)
{
    const struct step *const steps = batch->list.steps;
    int64_t uses = 1;
    for (int64_t s = 0; s < batch->list.count; s++)
        uses += steps[s].buffer_count;
    int32_t *const table = allocate_zeroed(2 * uses, sizeof *table);
    batch->slots = allocate(batch->list.count, sizeof *batch->slots);
    batch->buffers = allocate(uses, sizeof *batch->buffers);
    const bool allocated = table != NULL && batch->slots != NULL && batch->buffers != NULL;
    for (int64_t s = 0; allocated && s < batch->list.count; s++)
        for (int32_t i = 0; i < steps[s].buffer_count; i++)
            batch->slots[s][i] = add_buffer(batch, table, 2 * uses, steps[s].buffers[i]);
    free(table);
    return allocated && (batch->addresses = allocate_zeroed(batch->buffer_count, sizeof *batch->addresses)) != NULL;
}

/* The cores divide the work among the shares, and need no parallel task if there is only one. */
static void weigh_steps(struct batch *batch)
{
    const struct step_list *const list = &batch->list;
    int32_t least = INT32_MAX, most = 0;
    double bytes = 0;
    for (int64_t s = 0; s < list->count; s++) {
        const struct step *const step = &list->steps[s];
        batch->rewrites |= step->rewrites;
        least = (int32_t)min64(least, step->place.share);
        most = (int32_t)max64(most, step->place.share);
        for (int32_t i = 0; batch->setting.foreseen && i < step->buffer_count; i++)
            bytes +=
                (double)starpu_data_get_size(step->buffers[i].handle) * (double)(s < list->looped ? list->rounds : 1);
    }
    const double shares = most - least + 1, steps = (double)batch_step_runs(batch);
    batch->workloads[ON_CPU] = (struct task_work){ON_CPU, fmax(1, bytes / shares), steps / shares};
    batch->workloads[ON_GPU] = (struct task_work){ON_GPU, fmax(1, bytes), steps};
    batch->setting.parallel = most > least ? batch->setting.parallel : NULL;
}

struct batch *batch_create(const struct step_list *list, struct batch_setting setting)
{
    static const struct starpu_codelet pattern = {
        .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {run_on_cpu}, CUDA_MEMBERS};
    struct batch *const batch = allocate_zeroed(1, sizeof *batch);
    if (batch == NULL)
        return NULL;
    batch->setting = setting;
    batch->recalibrates = environment_count("STARPU_CALIBRATE", 0) > 0;
    batch->list = *list;
    if ((batch->list.steps = allocate(list->count, sizeof *list->steps)) != NULL)
        memcpy(batch->list.steps, list->steps, (size_t)list->count * sizeof *list->steps);
    if (batch->list.steps == NULL || !list_buffers(batch) ||
        (batch->codelet = find_batch_codelet(list->steps, list->count, &pattern)) == NULL) {
        batch_free(batch);
        return NULL;
    }
    weigh_steps(batch);
    return batch;
}

bool batch_matches(const struct batch *batch, const struct step_list *list)
{
    const struct step_list *const own = &batch->list;
    return own->count == list->count && own->looped == list->looped && own->rounds == list->rounds &&
           memcmp((const void *)own->steps, list->steps, (size_t)own->count * sizeof *own->steps) == 0;
}

static void update_forecast(struct batch *batch)
{
    if (batch->forecast_version == forecast_version())
        return;
    batch->forecast_version = forecast_version();
    for (int32_t kind = 0; kind < WORKER_KINDS; kind++) {
        const struct forecast forecast = forecast_for(&batch->codelet->timings, batch->workloads[kind]);
        batch->foreseen.microseconds[kind] = forecast.microseconds;
        batch->calibrated[kind] = forecast.calibrated;
    }
}

struct task_spec batch_task(struct batch *batch)
{
    const struct step *const step = batch->list.steps;
    *batch->setting.rewrites |= batch->rewrites;
    if (batch->setting.foreseen)
        update_forecast(batch);
    else if (batch_step_runs(batch) == 1)
        return (struct task_spec){step->codelet, step->buffers, step->buffer_count, step->argument, 0, 0};
    return (struct task_spec){&batch->codelet->codelet, batch->buffers, batch->buffer_count, batch, 0, 0};
}

bool batch_is_calibrated(const struct batch *batch, enum worker_kind kind)
{
    return batch->calibrated[kind];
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
