/* Starts StarPU on the cores and GPUs that this process may use. */
#ifndef STARCG_RUNTIME_SCHED_WORKERS_H
#define STARCG_RUNTIME_SCHED_WORKERS_H

#include "runtime/starpu/runtime.h"

/* Like runtime_acquire, and undone by runtime_release. If this starts StarPU, the workers stay within the affinity
 * mask, the CPU quota and the rank's share of the host. */
starcg_status machine_acquire_workers(struct worker_counts counts);

#endif
