/* The default scheduling policy. Each task is queued for the worker that owns its block, so that data stay in one cache
 * and one memory. An idle worker steals a task that has waited too long, and sleeps if it finds none for a while. */
#ifndef STARCG_RUNTIME_SCHED_POLICY_H
#define STARCG_RUNTIME_SCHED_POLICY_H

#include <starpu.h>
#include <stdbool.h>

/* It must outlive its tasks. */
struct owner {
    _Atomic int32_t worker;
    bool follows_thief; /* whoever steals a task becomes the owner; so independent solves spread over the workers */
};

/* Tells the default policy whose task this is. Under any other, the owner must be NULL. */
static inline void policy_set_owner(struct starpu_task *task, struct owner *owner)
{
    task->sched_data = owner;
}

#endif
