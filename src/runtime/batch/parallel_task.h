/* CPU workers that share the steps of one task. StarPU takes 50 µs or more to fork and join over the cores, and a
 * parallel task about one. Member 0 leads: its task holds the data, and it calls the others in with tasks that hold
 * none. It does the share of any member that has not yet come, so a worker that is busy elsewhere never blocks it. */
#ifndef STARCG_RUNTIME_BATCH_PARALLEL_TASK_H
#define STARCG_RUNTIME_BATCH_PARALLEL_TASK_H

#include "runtime/batch/task.h"

struct parallel_task;

/* Submits the task to that member's worker. It is called on the leader's. */
typedef void recruit_function(void *context, int32_t member, const struct task_spec *spec);

/* NULL if memory ran out. free() releases it, once its tasks have finished. */
struct parallel_task *parallel_task_create(int32_t size, recruit_function *recruit, void *context);

/* The leader's task begins and ends with these. */
void parallel_task_begin(struct parallel_task *parallel);
void parallel_task_end(struct parallel_task *parallel);

typedef void share_function(const void *context, int32_t member);

/* Has the function called once for each member, and returns when all calls have. */
void parallel_task_run(struct parallel_task *parallel, share_function *function, const void *context);

#endif
