/* The inside of a task builder, for the files that implement task_builder.h. */
#ifndef STARCG_RUNTIME_BATCH_BUILDER_STATE_H
#define STARCG_RUNTIME_BATCH_BUILDER_STATE_H

#include "runtime/batch/deferred.h"
#include "runtime/batch/step_queue.h"
#include "runtime/batch/task_builder.h"

struct block {
    struct task_builder *builder;
    int32_t worker, member;
    cpu_set_t cores;
    struct step_queue queue;
    struct deferred_steps deferred, deferred_at_flush;
};

struct task_builder {
    struct block *blocks;
    int32_t count;
    enum batching mode;
    bool relaying, guarded, counting, recurring, calibrating, lacks_timings;
    starcg_status status;
    _Atomic int64_t unfinished;
    struct fault fault;
    double counted_bytes;

    struct activity *activity;
    _Atomic uint32_t rewrites; /* since the record began */
    int32_t account;           /* for the bytes that cross the bus */
    struct staging_area staging;

    const starcg_ranks *ranks;
    int64_t tag_ranges;
    enum { UNDECIDED, POSTING, SILENT } vote; /* since the last flush */

    struct parallel_task *parallel; /* or NULL */
    struct step_queue shared;       /* the parallel task's steps */
};

#endif
