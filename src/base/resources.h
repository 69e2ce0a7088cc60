/* What the kernel lets this process use, which in a container or a batch job is less than the machine has. */
#ifndef STARCG_BASE_RESOURCES_H
#define STARCG_BASE_RESOURCES_H

#include <sched.h>
#include <stdbool.h>

#include "starcg.h"

/* The CPU quota of the process's control groups, in cores; infinite if there is none. `root` is put before the kernel's
 * paths, and is "" outside tests. */
double cpu_quota(const char *root);

/* The bytes that `ulimit -v` still lets the process map: infinite without a limit, and NaN if they are unknown. */
double addresses_left(const char *root);

/* The bytes of memory that the process can still use; infinite if that is unknown. */
double memory_left(const char *root);

/* The threads that can run at once, within the affinity mask or the share of cores, and the quota. */
int32_t usable_threads(void);

/* Divides the CPU quota among this many processes, for later calls of usable_threads. */
void share_quota(int32_t processes);

/* Gives this process its share of cores that it has in common with other ranks. NULL takes the share away. */
void share_cores(const cpu_set_t *cores);

/* A thread's affinity mask from before bind_to_share. */
struct affinity {
    bool changed;
    cpu_set_t mask;
};

/* Binds the calling thread to the share, if there is one, until restore_affinity. */
struct affinity bind_to_share(void);
void restore_affinity(const struct affinity *affinity);

/* Fails if `bytes` more would not fit. Linux overcommits memory and kills the process that then touches too much of it,
 * so large allocations are checked first. */
starcg_status check_memory(double bytes, const char *purpose);

#endif
