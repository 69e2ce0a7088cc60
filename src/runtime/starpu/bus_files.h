/* StarPU measures the bus whenever it has no files for the number of cores, NUMA nodes and GPUs that it sees. That
 * takes seconds, opens every GPU, aborts on one that is full, and resets the rest. So each such shape of the machine
 * gets files of its own, with nominal figures. STARPU_BUS_CALIBRATE=1 replaces them by measurements. `folder` is a
 * directory's file descriptor. */
#ifndef STARCG_RUNTIME_STARPU_BUS_FILES_H
#define STARCG_RUNTIME_STARPU_BUS_FILES_H

#include <stdbool.h>
#include <stdint.h>

/* As hwloc and CUDA show it, whatever the affinity mask. */
struct machine_shape {
    int32_t cores, numa_nodes, gpus;
};

/* Returns whether all the files were written. */
bool bus_write_nominal(int folder, const char *host, struct machine_shape shape);

/* Whether StarPU may measure all the same: because it is told to, or because it counts what starcg does not. */
bool bus_may_be_measured(void);

#endif
