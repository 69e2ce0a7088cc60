/* Makes and submits StarPU tasks. */
#ifndef STARCG_RUNTIME_BATCH_TASK_H
#define STARCG_RUNTIME_BATCH_TASK_H

#include "runtime/batch/fault.h"
#include "runtime/batch/step.h"
#include "runtime/sched/policy.h"

struct task_spec {
    struct starpu_codelet *codelet;
    const struct starpu_data_descr *buffers;
    int32_t buffer_count;
    const void *argument;
    size_t argument_bytes; /* the task gets a copy of so many; with 0, it gets the pointer */
    uint32_t where;        /* narrows the codelet's, unless 0 */
};

/* Where a task should go, and whom it tells when it is done. It may be all zero. */
struct task_route {
    uint32_t where;      /* the kinds of worker that it should run on, if it can; 0 for any */
    struct owner *owner; /* for the default policy, and NULL under any other */
    void (*done)(void *note);
    const void *note; /* the task gets a copy */
    size_t note_bytes;
    struct fault *fault; /* or NULL */
};

starcg_status task_submit(const struct task_spec *spec, struct task_route route);

/* The step as a task of its own, with a copy of its argument. */
static inline struct task_spec step_task(const struct step *step)
{
    return (struct task_spec){
        step->codelet, step->buffers, step->buffer_count, step->argument, (size_t)step->argument_bytes, step->where};
}

/* Submits that, wherever the scheduler puts it. */
starcg_status step_submit(const struct step *step);

/* The running task's copy of its note. */
static inline void *current_task_note(void)
{
    return starpu_task_get_current()->callback_arg;
}

#endif
