/* What this machine offers, found without starting StarPU. */
#ifndef STARCG_RUNTIME_MACHINE_MACHINE_H
#define STARCG_RUNTIME_MACHINE_MACHINE_H

#include <stdbool.h>

#include "starcg.h"

struct topology {
    int32_t cores;    /* that this process may use */
    bool restricted;  /* to fewer than there are, by an affinity mask or a quota */
    bool among_ranks; /* which need a thread for their messages */
    int32_t numa_nodes;
    int64_t cache_bytes; /* a core's L2 */
    int64_t memory_bytes;
};

/* Read from hwloc at the first call. */
const struct topology *machine_topology(void);

/* One of so many that have the same to share. */
struct turn {
    int32_t index, count;
};

struct host_share {
    int32_t ranks;
    struct turn cores, gpus;
};

/* Binds the calling thread to its part of the cores that it has, until as many of the second call. */
void machine_take_share(struct host_share share);
void machine_give_share_back(void);

struct gpu_share {
    int32_t first, count;
    int32_t users; /* the ranks that have each of them */
};

/* The GPUs that fall to this process. Asking loads the driver. */
struct gpu_share machine_gpus(void);

/* Moves the workers of a StarPU that has just started onto the cores that a restricted process may use. */
void machine_confine_workers(void);

/* Applies STARCG_SIMD, if it is set. */
starcg_status machine_choose_simd(void);

#endif
