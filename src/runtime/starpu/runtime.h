/* StarPU's lifetime, by reference counting. The first reference starts StarPU, unless the host program has, and
 * releasing the last one then stops it, at once or after a while (linger.h). Idle workers spin, so a StarPU that starcg
 * started is paused while no holder of a reference has entered it. */
#ifndef STARCG_RUNTIME_STARPU_RUNTIME_H
#define STARCG_RUNTIME_STARPU_RUNTIME_H

#include "runtime/starpu/bus_files.h"
#include "runtime/starpu/environment.h"
#include "runtime/starpu/policies.h"

/* Whether this process was forked while StarPU was running. Its workers stayed in the parent, so StarPU can be neither
 * used nor stopped, and all that lives in it has to be abandoned. Of the other functions here, only those that return a
 * status may then be called. */
bool runtime_is_inherited(void);

/* Fails in such a process. */
starcg_status runtime_check_process(void);

/* Whether StarPU is running, and if so with how many workers. */
bool runtime_running(struct worker_counts *counts);

struct starpu_conf;

/* Lets the caller fit StarPU's workers to the machine. They run under the runtime's lock, so they must not call the
 * functions of this header. */
struct start_hooks {
    struct machine_shape (*shape)(void);
    starcg_status (*configure)(void *context, struct starpu_conf *conf); /* just before starpu_init */
    void (*started)(void);                                               /* once it has succeeded */
    void *context;
};

/* Takes a reference to StarPU, and enters it. The arguments matter only if this starts StarPU. */
starcg_status runtime_acquire(struct worker_counts counts, const struct start_hooks *hooks);

/* Takes a further reference and enters StarPU, which must be running. */
void runtime_hold(void);

/* Whether anybody holds a reference. The second function then takes a further one, and enters StarPU. Both may be
 * called in the child of a fork. */
bool runtime_is_held(void);
bool runtime_join(void);

/* Leaves StarPU and drops a reference. The caller must have entered it. */
void runtime_release(void);

/* Stops a StarPU that is lingering. Until then, it counts as not running. */
void runtime_stop_lingering(void);

/* The holder of a reference may call StarPU only between these two. */
void runtime_enter(void);
void runtime_leave(void);

/* Keeps StarPU from being paused again, for tasks that nobody waits for. Fails if it is not running. */
starcg_status runtime_keep_awake(void);

/* Counts from 1 the times that starcg has started StarPU or attached to the host program's. State that is cached for
 * one generation is stale in the next. */
int64_t runtime_generation(void);

#endif
