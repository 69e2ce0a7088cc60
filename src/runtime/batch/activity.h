/* The record of a solve: who ran what and when, from StarPU's task profiling. Each worker writes only its own part. */
#ifndef STARCG_RUNTIME_BATCH_ACTIVITY_H
#define STARCG_RUNTIME_BATCH_ACTIVITY_H

#include "runtime/batch/task_graph.h"
#include "runtime/data/account.h"
#include "runtime/sched/forecast.h"

/* The host submits a method's iterations ahead of the results, in runs, and learns only afterwards how many of a run's
 * turns were iterations. The others were empty: their steps returned at once. */
struct method_run {
    int64_t first_turn, first_iteration, iterations;
};

/* Some turns of a run; none for work outside the iteration. */
struct turns {
    int64_t run, first, count;
};

/* What a batch's timing can teach its model. */
struct timing_sample {
    struct forecast_model *model; /* NULL for nothing */
    double bytes;
};

enum event_kind { EVENT_TASK, EVENT_OPERATION, EVENT_TRANSFER };

/* Times are in microseconds since StarPU started. */
struct event {
    enum event_kind kind;
    int32_t block;
    const char *name;
    double start, end;
    struct turns turns;
    bool is_member;              /* of a parallel task's team: it may run long after its turns are over */
    struct timing_sample sample; /* a transfer has only the bytes */
};

struct event_list {
    struct event *events;
    int64_t count, capacity;
};

struct worker_activity {
    _Alignas(64) int64_t tasks;
    double busy; /* in seconds; NaN if StarPU does not time tasks */
    struct event_list list;
    char name[96];
    bool is_gpu;
};

/* It starts zeroed. */
struct activity {
    bool tracing;
    _Atomic bool incomplete; /* memory for events ran out */
    int32_t worker_count;
    struct worker_activity *workers;
    int64_t bus_bytes;
    uint32_t rewrites; /* a bit for each of those in step.h that ran */

    struct method_run *runs;
    int64_t run_count, run_capacity;

    /* These are only for a trace. */
    int64_t operations; /* that were timed, or will be */
    struct event_list transfers;
    struct event_list setup; /* an event's block is its worker, or negative for a phase on the calling thread */
    struct task_graph graph;
};

/* Forgets the last record, apart from its setup, and begins one. No task may be running. */
starcg_status activity_begin(struct activity *activity);

/* From a task's callback. It fills in the name and the times. */
void activity_note_task(struct activity *activity, struct event event);

/* From a task's function. */
void activity_note_operation(struct activity *activity, struct event event);

/* For a trace, notes a part of the setup that ends now. From any thread. */
void activity_note_setup(struct activity *activity, const char *name, int32_t worker, double start);

/* A transfer_listener. */
void activity_note_transfer(void *activity, struct transfer transfer);

/* Ends the run whose number was run_count. */
void activity_note_run(struct activity *activity, struct method_run run);

/* Whether so many more operations are to be timed. A trace has room for the first few tens of thousands. */
bool activity_times_operations(struct activity *activity, int64_t count);

/* How many of the turns were iterations. *first gets the number of the first, from 1. */
int64_t activity_iterations(const struct activity *activity, struct turns turns, int64_t *first);

/* Gives the models the timings of the tasks that did iterations. No task may be running. */
void activity_calibrate(const struct activity *activity);

void activity_free(struct activity *activity);

#endif
