/* What this machine offers, found without starting StarPU. */
#ifndef STARCG_RUNTIME_MACHINE_H
#define STARCG_RUNTIME_MACHINE_H

#include <stdbool.h>

#include "starcg.h"

struct topology {
    int32_t cores;   /* that this process may use */
    bool restricted; /* to fewer than there are, by an affinity mask or a quota */
    int32_t numa_nodes;
    int64_t cache_bytes; /* a core's L2 */
    int64_t memory_bytes;
};

/* Read from hwloc at the first call. */
const struct topology *machine_topology(void);

/* Moves the workers of a StarPU that has just started onto the cores that a restricted process may use. */
void machine_confine_workers(void);

/* Applies STARCG_SIMD, if it is set. */
starcg_status machine_choose_simd(void);

#endif
