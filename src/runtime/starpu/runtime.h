/* StarPU's life: started for the first owner unless the host program already has, and stopped after the last.
 * Idle workers spin, so a StarPU that starcg started is paused whenever nothing is active. */
#ifndef STARCG_RUNTIME_STARPU_RUNTIME_H
#define STARCG_RUNTIME_STARPU_RUNTIME_H

#include "runtime/starpu/environment.h"

/* Whether StarPU is running, and if so with how many workers. */
bool runtime_running(struct worker_counts *counts);

/* Becomes an owner, and active. `counts` matters only if this starts StarPU. */
starcg_status runtime_acquire(struct worker_counts counts);

/* Likewise, when StarPU is known to be running. */
static inline void runtime_hold(void)
{
    runtime_acquire((struct worker_counts){ALL_WORKERS, ALL_WORKERS});
}

/* Ends an active owner. */
void runtime_release(void);

/* An owner calls StarPU only between these two. */
void runtime_enter(void);
void runtime_leave(void);

/* For tasks that nobody waits for: StarPU is not paused again. Fails if it is not running. */
starcg_status runtime_keep_awake(void);

/* From 1, and another each time that starcg comes to use a StarPU. */
int64_t runtime_generation(void);

/* The running scheduling policy's name. */
const char *runtime_policy(void);

/* Codelets cannot return a status, so they leave a constant text here. It stays until StarPU is started anew. */
void runtime_report_fault(const char *fault);
starcg_status runtime_check_fault(void);

#endif
