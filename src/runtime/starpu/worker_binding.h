/* StarPU binds each worker to one core, from the first on, so the workers of two processes would share cores while
 * others stand idle. It also knows no CPU quota, and does not respect every affinity mask. So the workers are bound
 * again, each to the allowed cores of a NUMA node, among which the kernel balances them. */
#ifndef STARCG_RUNTIME_STARPU_WORKER_BINDING_H
#define STARCG_RUNTIME_STARPU_WORKER_BINDING_H

#include <sched.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdint.h>

/* The process's affinity mask, and for each core in it, the part of the mask that shares that core's NUMA node. */
struct allowed_cores {
    cpu_set_t mask, near[STARPU_NMAXWORKERS];
    int32_t count;
};

/* Binds each running worker near one of the cores if `by_node` is set, and otherwise to the whole mask. Does nothing if
 * the user has chosen a binding through StarPU's variables. */
void workers_bind(const struct allowed_cores *allowed, bool by_node);

/* Where a CPU worker may run. */
const cpu_set_t *worker_cores(int32_t worker);

#endif
