/* StarPU has hwloc discover the whole machine at each start, with every PCI device and display. That is most of the
 * time of a small solve, and hwloc's plug-ins leak memory whenever they are loaded or run. */
#ifndef STARCG_RUNTIME_STARPU_DISCOVERY_H
#define STARCG_RUNTIME_STARPU_DISCOVERY_H

#include <stdbool.h>

/* Call within an overlay (base/overlay.h), before StarPU starts. Keeps the plug-ins loaded, and leaves out what StarPU
 * does not use: all I/O devices, unless it has to locate GPUs. The user's HWLOC_COMPONENTS takes precedence. */
void discovery_limit(bool locates_gpus);

#endif
