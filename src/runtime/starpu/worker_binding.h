/* StarPU knows no CPU quota, and does not respect every affinity mask, so it may bind its workers to the wrong cores.
 */
#ifndef STARCG_RUNTIME_STARPU_WORKER_BINDING_H
#define STARCG_RUNTIME_STARPU_WORKER_BINDING_H

#include <sched.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdint.h>

/* The process's affinity mask, and one hardware thread of each core in it. */
struct allowed_cores {
    cpu_set_t mask;
    int32_t threads[STARPU_NMAXWORKERS], count;
};

/* Binds each running worker to one of the cores if `pin` is set, and otherwise to the whole mask. Does nothing if the
 * user has chosen a binding through StarPU's variables. */
void workers_bind(const struct allowed_cores *allowed, bool pin);

#endif
