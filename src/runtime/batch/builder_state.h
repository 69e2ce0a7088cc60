/* The inside of a task builder, for the files that implement task_builder.h. */
#ifndef STARCG_RUNTIME_BATCH_BUILDER_STATE_H
#define STARCG_RUNTIME_BATCH_BUILDER_STATE_H

#include <pthread.h>

#include "runtime/batch/deferred.h"
#include "runtime/batch/step_queue.h"
#include "runtime/batch/task_builder.h"

struct block {
    struct worker_set *set;
    int32_t worker; /* its first owner, which holds its data */
    int32_t share;  /* of its set's parallel task */
    struct step_queue queue;
    struct deferred_steps deferred, deferred_at_flush;
};

/* Consecutive blocks in one memory, whose steps go into the same tasks. */
struct worker_set {
    struct task_builder *builder;
    struct block *first, *end;
    struct owner owner;
    uint32_t where;                 /* the kinds of worker that may run its tasks */
    struct parallel_task *parallel; /* NULL if one worker owns all its blocks */
    struct step_queue stages;       /* of several blocks' steps */
};

struct task_builder {
    struct block *blocks;
    struct worker_set *sets;
    int32_t count, set_count;
    enum batching mode;
    bool gpu_swaps; /* its blocks do not all fit at once */
    bool by_owner;  /* the default policy is running */
    bool foreseen, guarded, counting, lacks_timings;
    int64_t turn;
    starcg_status status;
    struct fault fault;
    double counted_bytes;

    pthread_mutex_t lock;
    pthread_cond_t all_finished;
    int64_t unfinished; /* tasks and messages, under the lock */

    struct activity *activity;
    _Atomic uint32_t rewrites; /* since the record began */
    int32_t account;           /* for the bytes that cross the bus */

    const starcg_ranks *ranks;
    int64_t tag_ranges;
    enum { UNDECIDED, POSTING, SILENT } vote; /* since the last flush */
};

/* Makes the sets, once the blocks have their workers. */
starcg_status make_worker_sets(struct task_builder *builder, enum latitude latitude);

/* Moves the waiting steps of the set's blocks into its next stage, if it has several blocks. */
void close_stage(struct worker_set *set);

/* Holds the steps of the set's next task. */
struct step_queue *next_task_steps(struct worker_set *set);

/* Submit the waiting steps, if there are any, or another task of one of the set's blocks. Failures go to the builder.
 */
void submit_steps(struct worker_set *set);
void submit_alone(struct block *block, const struct task_spec *spec);

/* Counts tasks and messages that builder_wait has to wait for. */
void add_unfinished(struct task_builder *builder, int32_t change);

#endif
