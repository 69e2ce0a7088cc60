/* What the kernel lets this process use, which in a container or a batch job is less than the machine has. */
#ifndef STARCG_BASE_RESOURCES_H
#define STARCG_BASE_RESOURCES_H

#include "starcg.h"

/* The CPU quota of the process's control groups, in cores; infinite if there is none. `root` is put before the kernel's
 * paths, and is "" outside tests. */
double cpu_quota(const char *root);

/* The bytes of memory that the process can still use; infinite if that is unknown. */
double memory_left(const char *root);

/* The threads that can run at once, within the affinity mask and the quota. */
int32_t usable_threads(void);

/* Divides the CPU quota among this many processes, for later calls of usable_threads. */
void share_quota(int32_t processes);

/* Fails if `bytes` more would not fit. Linux overcommits memory and kills the process that then touches too much of it,
 * so large allocations are checked first. */
starcg_status check_memory(double bytes, const char *purpose);

#endif
