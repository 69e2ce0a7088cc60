/* Who ran what and when, from StarPU's task profiling. Each worker writes only its own part. */
#ifndef STARCG_RUNTIME_BATCH_ACTIVITY_H
#define STARCG_RUNTIME_BATCH_ACTIVITY_H

#include <starpu.h>
#include <stdbool.h>

#include "starcg.h"

/* Times are in microseconds since StarPU started. */
struct event {
    const char *name;
    double start, end;
    int32_t block;
};

struct worker_activity {
    _Alignas(64) int64_t tasks;
    double busy; /* in seconds; NaN if StarPU does not time tasks */
    struct event *events;
    int64_t event_count, event_capacity;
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
};

/* Forgets the last record and begins one. No task may be running. */
starcg_status activity_begin(struct activity *activity);

/* From a task's callback. */
void activity_note(struct activity *activity, int32_t block);

/* In the Trace Event format, which Perfetto reads. */
starcg_status activity_write_trace(const struct activity *activity, const char *path);

void activity_free(struct activity *activity);

#endif
