/* A codelet cannot return a status, so one whose CUDA launch fails leaves a constant text for the task's owner. */
#ifndef STARCG_RUNTIME_BATCH_FAULT_H
#define STARCG_RUNTIME_BATCH_FAULT_H

#include <starpu.h>

#include "starcg.h"

/* It starts zeroed, and keeps the first text. */
struct fault {
    const char *_Atomic text;
};

/* NULL stands for no fault, here and below. */
void fault_note(struct fault *fault, const char *text);

starcg_status fault_check(const struct fault *fault);

/* Has the task's faults go there. NULL is for a public operation, which has no owner to wait for it. */
void fault_route(struct starpu_task *task, struct fault *fault);

/* From a codelet's function. */
void fault_in_task(const char *text);

/* Reports, once, the first fault of a task without an owner. */
starcg_status fault_take_unowned(void);

#endif
