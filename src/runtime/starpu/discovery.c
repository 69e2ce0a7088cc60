#include "runtime/starpu/discovery.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/overlay.h"

void discovery_limit(bool locates_gpus)
{
    static hwloc_topology_t anchor; /* hwloc unloads its plug-ins with the last topology */
    char components[128];
    if (getenv("HWLOC_SYNTHETIC") != NULL ||
        getenv("HWLOC_XMLFILE") != NULL) /* a list of components would override them */
        return;
    if (anchor == NULL && hwloc_topology_init(&anchor) != 0)
        anchor = NULL;
    /* The x86 component visits every core, and only annotates what the kernel has described. */
    const bool described = access("/sys/devices/system/cpu/cpu0/topology/core_id", R_OK) == 0;
    snprintf(components, sizeof components, "-pci,-gl,-opencl%s%s", described ? ",-x86" : "",
             locates_gpus ? "" : ",-linuxio,-cuda,-nvml,-rsmi,-levelzero");
    overlay_default("HWLOC_COMPONENTS", components);
}
