/* What this machine offers, found without starting StarPU. */
#ifndef STARCG_RUNTIME_MACHINE_H
#define STARCG_RUNTIME_MACHINE_H

#include "starcg.h"

struct topology {
    int32_t cores; /* that this process may use */
    int32_t numa_nodes;
    int64_t cache_bytes; /* a core's L2 */
    int64_t memory_bytes;
};

/* Read from hwloc at the first call. */
const struct topology *machine_topology(void);

/* Applies STARCG_SIMD, if it is set. */
starcg_status machine_choose_simd(void);

#endif
