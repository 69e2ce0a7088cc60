/* CPU workers that share the steps of one task. StarPU takes 50 µs or more to fork and join over the cores, and this
 * about one. The leader's task holds the data, and calls members in with tasks that hold none, which the policy places
 * like any other. Each takes the seat of one share, its own if that is free. A share whose worker has not come, or is
 * late, is done by another, so a worker that is busy elsewhere never blocks the rest. */
#ifndef STARCG_RUNTIME_BATCH_PARALLEL_TASK_H
#define STARCG_RUNTIME_BATCH_PARALLEL_TASK_H

#include "runtime/batch/task.h"

struct parallel_task;

/* Submits a member's task. It is called on the leader's worker. */
typedef void recruit_function(void *context, struct owner *owner, const struct task_spec *spec);

/* NULL if memory ran out. free() releases it, once its tasks have finished. */
struct parallel_task *parallel_task_create(int32_t shares, recruit_function *recruit, void *context);

/* Must be called for each share before the first task. */
void parallel_task_set_owner(struct parallel_task *parallel, int32_t share, int32_t worker);

/* The leader's task begins and ends with these. The first takes that task's predicted duration. It fails if an
 * independent task of the same blocks is the leader now; this one must then work alone. */
bool parallel_task_begin(struct parallel_task *parallel, double microseconds);
void parallel_task_end(struct parallel_task *parallel);

typedef void share_function(const void *context, int32_t share);

/* Has the function called once for each share, and returns when all calls have. */
void parallel_task_run(struct parallel_task *parallel, share_function *function, const void *context);

#endif
