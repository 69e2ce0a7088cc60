/* Makes and submits StarPU tasks. */
#ifndef STARCG_RUNTIME_BATCH_TASK_H
#define STARCG_RUNTIME_BATCH_TASK_H

#include "runtime/batch/fault.h"
#include "runtime/batch/step.h"

struct task_spec {
    struct starpu_codelet *codelet;
    const struct starpu_data_descr *buffers;
    int32_t buffer_count;
    const void *argument;
    size_t argument_bytes; /* the task gets a copy of so many; with 0, it gets the pointer */
    uint32_t where;        /* narrows the codelet's, unless 0 */
};

/* Relays, or NULL: one that a task must follow, and one that it starts. */
struct task_order {
    struct starpu_task *after, *starts;
};

/* Where a task goes, and whom it tells when it is done. */
struct task_route {
    int32_t worker; /* negative for any; so is one that cannot run it */
    void (*done)(void *context);
    void *context;
    struct task_order order;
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

/* A relay is an empty task for any core, which other tasks wait for. It has a core, and not a GPU's worker, do the
 * policy's work of placing them. */
struct starpu_task *relay_create(void);

/* Says whether a core has taken it. */
bool relay_submit(struct starpu_task *relay);

/* From the function of a task that may start a relay. */
void relay_on_start(void);

#endif
