/* Quotas and memory limits are read from both versions of control groups, here in a made-up file tree. */
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/resources.h"
#include "tests/support/tap.h"

static char root[] = "/tmp/starcg-test-XXXXXX";

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *const file = fopen(path, "w");
    MUST(file == NULL || fputs(text, file) < 0 || fclose(file));
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    MUST(mkdtemp(root) == NULL);
    tap_result(isinf(cpu_quota(root)) && memory_left(root) > 1e9, "without the files, there is no limit");

    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    4000 kB\nSwapFree:  1 kB\n");
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    tap_result(isinf(cpu_quota(root)) && memory_left(root) == 4001 * 1024,
               "a group with no limits leaves the machine's");

    put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/job/memory.max", "3000000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 1000000\nfile 1900000\n");
    tap_result(cpu_quota(root) == 2.5 && memory_left(root) == 2000000 + 1024,
               "a parent's limits hold, and its cache is free");

    put("sys/fs/cgroup/job/memory.swap.max", "0\n");
    const bool without_swap = memory_left(root) == 2000000;
    put("sys/fs/cgroup/job/memory.swap.max", "700\n");
    put("sys/fs/cgroup/job/memory.swap.current", "200\n");
    tap_result(without_swap && memory_left(root) == 2000000 + 500, "swap counts only as far as the group may use it");

    put("proc/self/cgroup", "5:cpuset:/job\n4:memory:/docker/1\n3:cpuacct,cpu:/docker/1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000\n");
    put("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100000\n");
    tap_result(cpu_quota(root) == 0.5 && memory_left(root) == 400000 + 1024, "version 1, as a container sees it");
    put("sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "500100\n");
    tap_result(memory_left(root) == 400000 + 100, "its limit on memory and swap together");

    MUST(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    return tap_done();
}
