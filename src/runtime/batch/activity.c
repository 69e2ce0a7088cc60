#include "runtime/batch/activity.h"

#include <math.h>
#include <pthread.h>

#include "base/integers.h"
#include "base/memory.h"

enum { MOST_OPERATIONS = 50000, MOST_SAMPLES = 200 };

starcg_status activity_begin(struct activity *activity)
{
    const int32_t count = (int32_t)starpu_worker_get_count();
    const struct event_list setup = activity->setup;
    activity->setup.events = NULL;
    activity_free(activity);
    activity->setup = setup;
    activity->workers = allocate(count, sizeof *activity->workers);
    if (activity->workers == NULL)
        return STARCG_NO_MEMORY;
    if (activity->tracing && !starpu_profiling_status_get())
        starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    for (int32_t id = 0; id < count; id++) {
        struct worker_activity *const worker = &activity->workers[id];
        *worker = (struct worker_activity){.busy = starpu_profiling_status_get() ? 0 : NAN,
                                           .is_gpu = worker_device(id) == STARPU_CUDA};
        starpu_worker_get_name(id, worker->name, sizeof worker->name);
    }
    activity->worker_count = count;
    return STARCG_OK;
}

static void add_event(struct activity *activity, struct event_list *list, struct event event)
{
    if (reserve(&list->events, &list->capacity, list->count + 1, sizeof event))
        list->events[list->count++] = event;
    else
        activity->incomplete = true;
}

void activity_note_task(struct activity *activity, struct event event)
{
    const int id = starpu_worker_get_id();
    struct starpu_task *const task = starpu_task_get_current();
    if (id < 0 || id >= activity->worker_count)
        return;
    struct worker_activity *const worker = &activity->workers[id];
    worker->tasks++;
    if (task == NULL || task->profiling_info == NULL)
        return;
    event.name = codelet_name(task->cl);
    event.start = starpu_timing_timespec_to_us(&task->profiling_info->start_time);
    event.end = starpu_timing_timespec_to_us(&task->profiling_info->end_time);
    worker->busy += 1e-6 * (event.end - event.start);
    if (activity->tracing || (event.sample.model != NULL && worker->list.count < MOST_SAMPLES))
        add_event(activity, &worker->list, event);
}

void activity_note_operation(struct activity *activity, struct event event)
{
    add_event(activity, &activity->workers[starpu_worker_get_id()].list, event);
}

/* For a list that several threads add to. */
static void add_shared_event(struct activity *activity, struct event_list *list, struct event event)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    event.end = starpu_timing_now();
    add_event(activity, list, event);
    pthread_mutex_unlock(&lock);
}

void activity_note_setup(struct activity *activity, const char *name, int32_t worker, double start)
{
    add_shared_event(activity, &activity->setup, (struct event){.block = worker, .name = name, .start = start});
}

void activity_note_transfer(void *activity, struct transfer transfer)
{
    add_shared_event(activity, &((struct activity *)activity)->transfers,
                     (struct event){.kind = EVENT_TRANSFER,
                                    .name = transfer.to_gpu ? "transfer to the GPU" : "transfer to the host",
                                    .start = transfer.start,
                                    .sample.bytes = (double)transfer.bytes});
}

void activity_note_run(struct activity *activity, struct method_run run)
{
    if (reserve(&activity->runs, &activity->run_capacity, activity->run_count + 1, sizeof run))
        activity->runs[activity->run_count++] = run;
    else
        activity->incomplete = true;
}

bool activity_times_operations(struct activity *activity, int64_t count)
{
    if (!activity->tracing || activity->operations >= MOST_OPERATIONS)
        return false;
    activity->operations += count;
    return true;
}

int64_t activity_iterations(const struct activity *activity, struct turns turns, int64_t *first)
{
    if (turns.count == 0 || turns.run >= activity->run_count)
        return 0;
    const struct method_run run = activity->runs[turns.run];
    *first = run.first_iteration + turns.first - run.first_turn + 1;
    return max64(0, min64(turns.count, run.first_turn + run.iterations - turns.first));
}

/* A batch in which the solve ended counts for its part, unless most of it was empty. */
void activity_calibrate(const struct activity *activity)
{
    for (int32_t id = 0; id < activity->worker_count; id++)
        for (int64_t i = 0, first = 0; i < activity->workers[id].list.count; i++) {
            const struct event *const event = &activity->workers[id].list.events[i];
            const double part =
                (double)activity_iterations(activity, event->turns, &first) / (double)max64(event->turns.count, 1);
            if (event->sample.model != NULL && part >= 0.5 && event->end > event->start)
                forecast_learn(event->sample.model, id,
                               (struct timing){part * event->sample.bytes, event->end - event->start});
        }
}

void activity_free(struct activity *activity)
{
    while (activity->worker_count > 0)
        free(activity->workers[--activity->worker_count].list.events);
    free(activity->workers);
    free(activity->runs);
    free(activity->transfers.events);
    free(activity->setup.events);
    task_graph_free(&activity->graph);
    *activity = (struct activity){.tracing = activity->tracing};
}
