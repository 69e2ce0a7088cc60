#include "base/resources.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/error.h"

/* Requests below this many bytes are not worth reading the kernel's files for. */
static const double SMALL_REQUEST = 32e6;

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* Reads the number at position `place`, from 0, after `key` on the file's first line that starts with `key`. Returns
 * NaN for "max", for -1, and if there is none. */
static double number_in(const char *folder, const char *name, const char *key, int32_t place)
{
    FILE *const file = open_in(folder, name);
    char line[256], *end = NULL;
    bool found = false;
    while (file != NULL && !found && fgets(line, sizeof line, file) != NULL)
        found = strncmp(line, key, strlen(key)) == 0;
    if (file != NULL)
        fclose(file);
    long long value = -1;
    for (char *at = line + strlen(key); found && place-- >= 0; at = end) {
        value = strtoll(at, &end, 10);
        found = end != at;
    }
    return found && value >= 0 ? (double)value : NAN;
}

typedef double group_limit(const char *folder);

/* These read the files of both cgroup v2 and v1. A missing file gives NaN, which fmin and fmax ignore. */

static double group_cores(const char *folder)
{
    return fmin(number_in(folder, "cpu.max", "", 0) / number_in(folder, "cpu.max", "", 1),
                number_in(folder, "cpu.cfs_quota_us", "", 0) / number_in(folder, "cpu.cfs_period_us", "", 0));
}

static double group_memory(const char *folder)
{
    const double limit =
        fmin(number_in(folder, "memory.max", "", 0), number_in(folder, "memory.limit_in_bytes", "", 0));
    const double used =
        fmax(number_in(folder, "memory.stat", "anon ", 0), number_in(folder, "memory.stat", "total_rss ", 0));
    return limit - fmax(used, 0);
}

/* Version 1 limits memory and swap together. */
static double group_swap(const char *folder)
{
    return fmin(number_in(folder, "memory.swap.max", "", 0) - fmax(number_in(folder, "memory.swap.current", "", 0), 0),
                number_in(folder, "memory.memsw.limit_in_bytes", "", 0) -
                    number_in(folder, "memory.limit_in_bytes", "", 0));
}

/* The tightest limit of a cgroup and its ancestors. The root is included, since a container sees its own limit
 * there. */
static double least_above(const char *root, const char *mount, const char *group, group_limit *limit)
{
    char folder[PATH_MAX];
    double least = INFINITY;
    const int top = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, mount);
    if (top >= (int)sizeof folder)
        return least;
    snprintf(folder + top, sizeof folder - (size_t)top, "%s", group);
    for (char *end = folder + strlen(folder); end != NULL; end = strrchr(folder + top, '/')) {
        *end = '\0';
        least = fmin(least, limit(folder));
    }
    return least;
}

/* Lines of /proc/self/cgroup read ID:CONTROLLERS:GROUP, with no controllers in version 2. */
static double least_of_groups(const char *root, const char *controller, group_limit *limit)
{
    FILE *const file = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX], mount[32];
    double least = INFINITY;
    snprintf(mount, sizeof mount, "/%s", controller);
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *const group = strsep(&rest, "\n");
        for (const char *each; group != NULL && (each = strsep(&controllers, ",")) != NULL;)
            if (*each == '\0' || strcmp(each, controller) == 0)
                least = fmin(least, least_above(root, *each == '\0' ? "" : mount, group, limit));
    }
    if (file != NULL)
        fclose(file);
    return least;
}

double cpu_quota(const char *root)
{
    return least_of_groups(root, "cpu", group_cores);
}

double addresses_left(const char *root)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur == RLIM_INFINITY
               ? INFINITY
               : (double)limit.rlim_cur - 1024 * number_in(root, "proc/self/status", "VmSize:", 0);
}

double memory_left(const char *root)
{
    const double free_swap = 1024 * fmax(number_in(root, "proc/meminfo", "SwapFree:", 0), 0),
                 swap = free_swap > 0 ? fmax(0, fmin(free_swap, least_of_groups(root, "memory", group_swap))) : 0,
                 machine = 1024 * number_in(root, "proc/meminfo", "MemAvailable:", 0);
    return fmin(swap + fmin(machine, least_of_groups(root, "memory", group_memory)), addresses_left(root));
}

static double quota;
static _Atomic int32_t quota_users = 1;

void share_quota(int32_t processes)
{
    quota_users = processes;
}

static cpu_set_t share;
static _Atomic bool has_share;

void share_cores(const cpu_set_t *cores)
{
    if (cores != NULL)
        share = *cores;
    has_share = cores != NULL;
}

struct affinity bind_to_share(void)
{
    struct affinity old = {.changed = false};
    old.changed = has_share && sched_getaffinity(0, sizeof old.mask, &old.mask) == 0 && !CPU_EQUAL(&old.mask, &share) &&
                  sched_setaffinity(0, sizeof share, &share) == 0;
    return old;
}

void restore_affinity(const struct affinity *affinity)
{
    if (affinity->changed)
        sched_setaffinity(0, sizeof affinity->mask, &affinity->mask);
}

static void read_quota(void)
{
    quota = cpu_quota("");
}

int32_t usable_threads(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cpu_set_t allowed;
    pthread_once(&once, read_quota);
    const int cores = has_share                                             ? CPU_COUNT(&share)
                      : sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                            : 1;
    return (int32_t)fmax(1, fmin(floor(quota / quota_users), cores));
}

starcg_status check_memory(double bytes, const char *purpose)
{
    const double left = bytes > SMALL_REQUEST ? memory_left("") : INFINITY;
    if (bytes <= left)
        return STARCG_OK;
    return FAIL(STARCG_NO_MEMORY, "out of memory: %s needs %.3g GB more, but only %.3g GB are left", purpose,
                bytes / 1e9, fmax(left, 0) / 1e9);
}
