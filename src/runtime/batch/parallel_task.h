/* CPU workers that share the steps of one task. StarPU takes 50 µs or more to fork and join over the cores, and a team
 * about one. Member 0 leads: its task holds the data, and it calls the others in with tasks that hold none. It does the
 * share of any member that has not yet come, so a worker that is busy elsewhere never blocks it. */
#ifndef STARCG_RUNTIME_BATCH_PARALLEL_TASK_H
#define STARCG_RUNTIME_BATCH_PARALLEL_TASK_H

#include "runtime/batch/task.h"

struct team;

/* Submits the task to that member's worker. It is called on the leader's. */
typedef void recruit_function(void *context, int32_t member, const struct task_spec *spec);

/* NULL if memory ran out. free() releases it, once its tasks have finished. */
struct team *team_create(int32_t size, recruit_function *recruit, void *context);

/* The leader's task begins and ends with these. */
void team_assemble(struct team *team);
void team_dismiss(struct team *team);

typedef void share_function(const void *context, int32_t member);

/* Has the function called once for each member, and returns when all calls have. */
void team_share(struct team *team, share_function *function, const void *context);

#endif
