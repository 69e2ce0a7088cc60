#include "runtime/batch/activity.h"

#include <math.h>

#include "base/error.h"
#include "base/json_string.h"
#include "base/memory.h"
#include "base/output.h"
#include "runtime/batch/step.h"

starcg_status activity_begin(struct activity *activity)
{
    const int32_t count = (int32_t)starpu_worker_get_count();
    activity_free(activity);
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
    activity->incomplete = false;
    return STARCG_OK;
}

void activity_note(struct activity *activity, int32_t block)
{
    const int id = starpu_worker_get_id();
    struct starpu_task *const task = starpu_task_get_current();
    if (id < 0 || id >= activity->worker_count)
        return;
    struct worker_activity *const worker = &activity->workers[id];
    worker->tasks++;
    if (task == NULL || task->profiling_info == NULL)
        return;
    const struct event event = {codelet_name(task->cl), starpu_timing_timespec_to_us(&task->profiling_info->start_time),
                                starpu_timing_timespec_to_us(&task->profiling_info->end_time), block};
    worker->busy += 1e-6 * (event.end - event.start);
    if (activity->tracing && reserve(&worker->events, &worker->event_capacity, worker->event_count + 1, sizeof event))
        worker->events[worker->event_count++] = event;
    else if (activity->tracing)
        activity->incomplete = true;
}

static int put_trace(FILE *file, const void *content)
{
    const struct activity *const activity = content;
    fputs("{\"traceEvents\": [\n{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", \"args\": {\"name\": "
          "\"starcg\"}}",
          file);
    for (int32_t id = 0; id < activity->worker_count; id++) {
        const struct worker_activity *const worker = &activity->workers[id];
        fprintf(file,
                ",\n{\"ph\": \"M\", \"pid\": 1, \"tid\": %d, \"name\": \"thread_name\", \"args\": {\"name\": ", id + 2);
        put_json_string(file, worker->name);
        fputs("}}", file);
        for (const struct event *event = worker->events; event != NULL && event < worker->events + worker->event_count;
             event++) {
            fprintf(file,
                    ",\n{\"ph\": \"X\", \"pid\": 1, \"tid\": %d, \"ts\": %.3f, \"dur\": %.3f, \"args\": {\"block\": "
                    "%d}, \"name\": ",
                    id + 2, event->start, event->end - event->start, event->block);
            put_json_string(file, event->name);
            fputc('}', file);
        }
    }
    fputs("\n]}\n", file);
    return 0;
}

starcg_status activity_write_trace(const struct activity *activity, const char *path)
{
    if (activity->incomplete)
        return FAIL(STARCG_NO_MEMORY, "out of memory while recording the trace");
    return write_output(path, put_trace, activity);
}

void activity_free(struct activity *activity)
{
    while (activity->worker_count > 0)
        free(activity->workers[--activity->worker_count].events);
    free(activity->workers);
    activity->workers = NULL;
}
