#include "runtime/sched/forecast.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "runtime/sched/model.h"
#include "runtime/starpu/runtime.h"
#include "runtime/starpu/samples.h"

/* A timing serves for sizes within this factor of its own. */
static const double MAX_SIZE_RATIO = 16;

/* In microseconds, and bytes per microsecond. */
static const double TASK_LATENCY[WORKER_KINDS] = {1, 10}, STEP_LATENCY[WORKER_KINDS] = {0.1, 2},
                    TYPICAL_RATE[WORKER_KINDS] = {1e4, 2e6};

/* A timing that is further from the typical one is taken to include a wait, for a transfer or for a shared core. */
static const double MOST_SLOWDOWN = 8;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t version;

/* The tasks that carry timings to StarPU have them as their argument. */
static size_t timed_bytes(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    return (size_t)((const struct timing *)task->cl_arg)->bytes;
}

static uint32_t timed_footprint(struct starpu_task *task)
{
    return size_class(timed_bytes(task, 0));
}

void forecast_model_init(struct forecast_model *model, const char *symbol)
{
    *model = (struct forecast_model){
        .history = {
            .type = STARPU_HISTORY_BASED, .symbol = symbol, .footprint = timed_footprint, .size_base = timed_bytes}};
}

/* Each size class keeps its fastest timing. */
static void keep_timing(struct forecast_model *model, enum worker_kind kind, struct timing timing)
{
    struct timing *const kept = model->kept[kind];
    int32_t at = 0;
    while (at < model->count[kind] && size_class((size_t)kept[at].bytes) != size_class((size_t)timing.bytes))
        at++;
    if (at == model->count[kind] && at < KEPT_TIMINGS)
        kept[model->count[kind]++] = timing;
    else if (at < KEPT_TIMINGS && timing.microseconds / timing.bytes < kept[at].microseconds / kept[at].bytes)
        kept[at] = timing;
}

static void keep_stored(struct forecast_model *model, struct starpu_perfmodel *stored, int32_t worker)
{
    const struct starpu_perfmodel_per_arch *const entries =
        starpu_perfmodel_get_model_per_arch(stored, starpu_worker_get_perf_archtype(worker, STARPU_NMAX_SCHED_CTXS), 0);
    for (const struct starpu_perfmodel_history_list *at = entries != NULL ? entries->list : NULL; at != NULL;
         at = at->next)
        if (at->entry->nsample > 0 && at->entry->size > 0 && at->entry->mean > 0)
            keep_timing(model, worker_kind_of(worker), (struct timing){(double)at->entry->size, at->entry->mean});
}

/* StarPU aborts on a damaged file, and the host program's start has not removed any. */
static bool load_stored(struct forecast_model *model)
{
    struct starpu_perfmodel stored = {.type = STARPU_HISTORY_BASED};
    char path[PATH_MAX] = "";
    starpu_perfmodel_get_model_path(model->history.symbol, path, sizeof path);
    if (access(path, F_OK) != 0)
        return true;
    if (!model_is_sound(AT_FDCWD, path) || starpu_perfmodel_load_symbol(model->history.symbol, &stored) != 0)
        return false;
    for (int32_t worker = 0; worker < (int32_t)starpu_worker_get_count(); worker++)
        keep_stored(model, &stored, worker);
    starpu_perfmodel_unload_model(&stored);
    return true;
}

/* Call with the lock held. */
static void load_once(struct forecast_model *model)
{
    if (model->loaded == runtime_generation())
        return;
    model->loaded = runtime_generation();
    model->count[ON_CPU] = model->count[ON_GPU] = 0;
    model->is_sound = load_stored(model);
}

struct forecast forecast_for(struct forecast_model *model, struct task_work workload)
{
    const enum worker_kind kind = workload.kind;
    const double typical =
        TASK_LATENCY[kind] + workload.steps * STEP_LATENCY[kind] + workload.bytes / TYPICAL_RATE[kind];
    struct forecast forecast = {typical, false};
    double distance = log(MAX_SIZE_RATIO);
    pthread_mutex_lock(&lock);
    load_once(model);
    for (const struct timing *each = model->kept[kind]; each < model->kept[kind] + model->count[kind]; each++) {
        const double ratio = workload.bytes / each->bytes, latency = fmin(TASK_LATENCY[kind], each->microseconds);
        if (fabs(log(ratio)) > distance)
            continue;
        distance = fabs(log(ratio));
        forecast =
            (struct forecast){fmin(latency + ratio * (each->microseconds - latency), MOST_SLOWDOWN * typical), true};
    }
    pthread_mutex_unlock(&lock);
    return forecast;
}

void forecast_learn(struct forecast_model *model, int32_t worker, struct timing timing)
{
    struct starpu_codelet codelet = {.model = &model->history};
    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = &codelet;
    task.cl_arg = &timing;
    pthread_mutex_lock(&lock);
    load_once(model);
    keep_timing(model, worker_kind_of(worker), timing);
    if (model->is_sound)
        starpu_perfmodel_update_history(&model->history, &task,
                                        starpu_worker_get_perf_archtype(worker, STARPU_NMAX_SCHED_CTXS),
                                        (unsigned)worker, 0, timing.microseconds);
    version++;
    pthread_mutex_unlock(&lock);
    starpu_task_clean(&task);
}

int64_t forecast_version(void)
{
    return version + 1;
}
