/* Starts StarPU with the default policy, and with workers that fit the machine: its affinity mask, CPU quota and limit
 * on threads, the other ranks on the host, and the state of its GPUs. */
#ifndef STARCG_RUNTIME_SCHED_WORKERS_H
#define STARCG_RUNTIME_SCHED_WORKERS_H

#include "runtime/starpu/runtime.h"

struct gpu_request {
    double bytes;          /* that a GPU should have free; 0 if that is not known */
    int32_t preferred;     /* the CUDA device to try first; negative for none */
    bool required;         /* without a GPU, fail rather than start the cores alone */
    char passed_over[200]; /* gets the reason, if a GPU was left out */
};

/* Like runtime_acquire. */
starcg_status workers_acquire(struct worker_counts counts, struct gpu_request *request);

#endif
