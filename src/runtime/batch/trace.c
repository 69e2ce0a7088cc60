#include "runtime/batch/trace.h"

#include <inttypes.h>
#include <math.h>

#include "base/json_string.h"
#include "base/memory.h"
#include "base/output.h"

enum {
    ITERATION_TRACK = 1,
    FIRST_WORKER_TRACK = 2,
    SETUP_TRACK = 999,
    TRANSFER_TRACK = 1000,
    FIRST_OPERATION_TRACK = 1001,
    FIRST_SETUP_TRACK = 2000
};

/* When an iteration began and ended. Only a task or an operation of that one iteration tells. */
struct interval {
    double start, end;
    int64_t iteration; /* 0 if nothing has told */
};

struct trace {
    const struct activity *activity;
    struct interval *intervals; /* for the iterations of all runs, end to end */
    int64_t *run_starts;        /* each run's first, and the count of all */
};

static void put_track(FILE *file, int32_t track, int32_t order, const char *name, const char *suffix)
{
    char title[128];
    snprintf(title, sizeof title, "%s%s", name, suffix);
    fprintf(file,
            ",\n{\"ph\": \"M\", \"pid\": 1, \"tid\": %d, \"name\": \"thread_name\", \"args\": {\"name\": ", track);
    put_json_string(file, title);
    fprintf(file, "}},\n{\"ph\": \"M\", \"pid\": 1, \"tid\": %d, \"name\": \"thread_sort_index\", ", track);
    fprintf(file, "\"args\": {\"sort_index\": %d}}", order);
}

/* Leaves the arguments open. */
static void open_event(FILE *file, int32_t track, const char *category, const char *name, double start, double end)
{
    fprintf(file,
            ",\n{\"ph\": \"X\", \"pid\": 1, \"tid\": %d, \"ts\": %.3f, \"dur\": %.3f, \"cat\": \"%s\", \"name\": ",
            track, start, end - start, category);
    put_json_string(file, name);
    fputs(", \"args\": {", file);
}

static void put_work(FILE *file, const struct activity *activity, int32_t worker, const struct event *event)
{
    int64_t first = 0;
    const int64_t iterations = activity_iterations(activity, event->turns, &first);
    const bool is_task = event->kind == EVENT_TASK;
    char name[256];
    snprintf(name, sizeof name, "%s%s", event->name, event->turns.count > 0 && iterations == 0 ? " (empty)" : "");
    open_event(file, worker + (is_task ? FIRST_WORKER_TRACK : FIRST_OPERATION_TRACK), is_task ? "task" : "operation",
               name, event->start, event->end);
    fprintf(file, "\"block\": %d", event->block);
    if (iterations > 0)
        fprintf(file, ", \"first_iteration\": %" PRId64, first);
    if (event->turns.count > 0)
        fprintf(file, ", \"iterations\": %" PRId64 ", \"empty_runs\": %" PRId64, iterations,
                event->turns.count - iterations);
    fputs("}}", file);
}

static void put_worker(FILE *file, const struct activity *activity, int32_t id)
{
    const struct worker_activity *const worker = &activity->workers[id];
    put_track(file, FIRST_WORKER_TRACK + id, 3 * id + 2, worker->name, "");
    put_track(file, FIRST_OPERATION_TRACK + id, 3 * id + 3, worker->name, " operations");
    put_track(file, FIRST_SETUP_TRACK + id, 3 * id + 4, worker->name, " setup");
    for (int64_t i = 0; i < worker->list.count; i++)
        put_work(file, activity, id, &worker->list.events[i]);
}

/* Blocks may be an iteration apart, but the events of one track must not overlap. */
static void put_iterations(FILE *file, const struct trace *trace)
{
    double last = 0;
    put_track(file, ITERATION_TRACK, 0, "iterations", "");
    for (int64_t i = 0; i < trace->run_starts[trace->activity->run_count]; i++) {
        const struct interval interval = trace->intervals[i];
        char name[48];
        if (interval.iteration == 0)
            continue;
        snprintf(name, sizeof name, "iteration %" PRId64, interval.iteration);
        open_event(file, ITERATION_TRACK, "iteration", name, fmax(last, interval.start), fmax(last, interval.end));
        fputs("}}", file);
        last = fmax(last, interval.end);
    }
}

static void put_transfers(FILE *file, const struct event_list *list)
{
    if (list->count > 0)
        put_track(file, TRANSFER_TRACK, 1, "transfers", "");
    for (int64_t i = 0; i < list->count; i++) {
        open_event(file, TRANSFER_TRACK, "transfer", list->events[i].name, list->events[i].start, list->events[i].end);
        fprintf(file, "\"bytes\": %.0f}}", list->events[i].sample.bytes);
    }
}

static void put_setup(FILE *file, const struct event_list *list)
{
    if (list->count > 0)
        put_track(file, SETUP_TRACK, -1, "setup", "");
    for (int64_t i = 0; i < list->count; i++) {
        const struct event *const event = &list->events[i];
        const bool is_task = event->block >= 0;
        char name[64];
        snprintf(name, sizeof name, "%s%s", is_task ? "starcg_setup_" : "", event->name);
        open_event(file, is_task ? FIRST_SETUP_TRACK + event->block : SETUP_TRACK, is_task ? "setup_task" : "phase",
                   name, event->start, event->end);
        fputs("}}", file);
    }
}

static int put_trace(FILE *file, const void *content)
{
    const struct trace *const trace = content;
    fputs("{\"traceEvents\": [\n{\"ph\": \"M\", \"pid\": 1, \"name\": \"process_name\", \"args\": {\"name\": "
          "\"starcg\"}}",
          file);
    put_setup(file, &trace->activity->setup);
    put_iterations(file, trace);
    put_transfers(file, &trace->activity->transfers);
    for (int32_t id = 0; id < trace->activity->worker_count; id++)
        put_worker(file, trace->activity, id);
    fputs("\n]}\n", file);
    return 0;
}

static void widen_interval(const struct trace *trace, const struct event *event)
{
    int64_t iteration = 0;
    if (event->is_member || event->turns.count != 1 ||
        activity_iterations(trace->activity, event->turns, &iteration) == 0)
        return;
    struct interval *const interval = &trace->intervals[trace->run_starts[event->turns.run] + event->turns.first -
                                                        trace->activity->runs[event->turns.run].first_turn];
    *interval = (struct interval){interval->iteration > 0 ? fmin(interval->start, event->start) : event->start,
                                  fmax(interval->end, event->end), iteration};
}

starcg_status trace_write(const struct activity *activity, const char *path)
{
    struct trace trace = {activity, NULL, allocate_zeroed(activity->run_count + 1, sizeof(int64_t))};
    if (trace.run_starts == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t run = 0; run < activity->run_count; run++)
        trace.run_starts[run + 1] = trace.run_starts[run] + activity->runs[run].iterations;
    trace.intervals = allocate_zeroed(trace.run_starts[activity->run_count], sizeof *trace.intervals);
    for (int32_t id = 0; trace.intervals != NULL && id < activity->worker_count; id++)
        for (int64_t i = 0; i < activity->workers[id].list.count; i++)
            widen_interval(&trace, &activity->workers[id].list.events[i]);
    const starcg_status status = trace.intervals != NULL ? write_output(path, put_trace, &trace) : STARCG_NO_MEMORY;
    free(trace.intervals);
    free(trace.run_starts);
    return status;
}
