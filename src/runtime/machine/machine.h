/* The machine's topology and this process's share of it, found without starting StarPU. */
#ifndef STARCG_RUNTIME_MACHINE_MACHINE_H
#define STARCG_RUNTIME_MACHINE_MACHINE_H

#include <stdbool.h>

#include "starcg.h"

struct topology {
    int32_t cores;    /* that this process may use */
    bool restricted;  /* an affinity mask or a CPU quota allows fewer cores than the machine has */
    bool among_ranks; /* the process is an MPI rank, and so needs a thread for its messages */
    int32_t threads_per_core, numa_nodes;
    int32_t all_cores, all_numa_nodes; /* also those outside the affinity mask */
    int64_t cache_bytes;               /* a core's L2 */
    int64_t memory_bytes;
};

/* Read from hwloc at the first call. */
const struct topology *machine_topology(void);

/* A rank's index among the `count` ranks that were given the same cores, or the same GPUs. */
struct share_index {
    int32_t index, count;
};

struct host_share {
    int32_t ranks;
    struct share_index cores, gpus;
};

/* Confines starcg's threads to this rank's share of the cores, until the last machine_give_share_back. Calls nest. */
void machine_take_share(struct host_share share);
void machine_give_share_back(void);

struct gpu_share {
    int32_t first, count;
    int32_t users; /* how many ranks share each of these GPUs */
};

/* The GPUs that this process should use. The call loads the CUDA driver. */
struct gpu_share machine_gpus(void);

/* Binds the workers of a StarPU that has just started to the cores that the process may use (worker_binding.h). */
void machine_confine_workers(void);

/* Applies STARCG_SIMD, if it is set. */
starcg_status machine_choose_simd(void);

#endif
