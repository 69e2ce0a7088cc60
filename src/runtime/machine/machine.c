#include "runtime/machine/machine.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <pthread.h>
#include <sched.h>
#include <starpu.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/resources.h"
#include "base/text.h"
#include "cpu/level.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/runtime.h"
#include "runtime/starpu/worker_binding.h"

static struct topology found = {
    .cores = 1, .threads_per_core = 1, .numa_nodes = 1, .all_cores = 1, .all_numa_nodes = 1, .cache_bytes = 1 << 20};
static struct allowed_cores allowed;

static struct {
    pthread_mutex_t lock;
    int32_t holders;
    struct host_share share;
} sharing = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Binds the calling thread to this rank's range of the cores. hwloc lists cores in topological order, so a contiguous
 * range shares caches and NUMA nodes as far as possible. */
static void narrow_to_share(hwloc_topology_t topology, hwloc_cpuset_t usable, int64_t cores, struct share_index share)
{
    const int64_t first = cores * share.index / share.count,
                  end = max64(first + 1, cores * (share.index + 1) / share.count);
    int64_t seen = 0;
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core)) != NULL;) {
        if (!hwloc_bitmap_intersects(core->cpuset, usable))
            continue;
        if (seen < first || seen >= end)
            hwloc_bitmap_andnot(usable, usable, core->cpuset);
        seen++;
    }
    hwloc_set_cpubind(topology, usable, HWLOC_CPUBIND_THREAD);
}

static void list_cores(hwloc_topology_t topology, hwloc_const_cpuset_t usable)
{
    sched_getaffinity(0, sizeof allowed.mask, &allowed.mask);
    allowed.count = 0;
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core)) != NULL;) {
        if (!hwloc_bitmap_intersects(core->cpuset, usable) || allowed.count == STARPU_NMAXWORKERS)
            continue;
        const struct hwloc_obj *const node =
            hwloc_get_next_obj_covering_cpuset_by_type(topology, core->cpuset, HWLOC_OBJ_NUMANODE, NULL);
        cpu_set_t *const near = &allowed.near[allowed.count++];
        hwloc_cpuset_to_glibc_sched_affinity(topology, node != NULL ? node->cpuset : usable, near, sizeof *near);
        CPU_AND(near, near, &allowed.mask);
    }
}

static int32_t count_usable(hwloc_topology_t topology, hwloc_const_cpuset_t usable, hwloc_obj_type_t type)
{
    int32_t count = 0;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object)) != NULL;)
        count += hwloc_bitmap_intersects(object->cpuset, usable) != 0;
    return count > 0 ? count : 1;
}

static void read_topology(void)
{
    hwloc_topology_t topology = NULL;
    hwloc_bitmap_t usable = hwloc_bitmap_alloc();
    if (usable != NULL && hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0) {
        if (hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_THREAD) != 0)
            hwloc_bitmap_fill(usable);
        const int32_t offered = count_usable(topology, usable, HWLOC_OBJ_CORE);
        if (sharing.share.cores.count > 1)
            narrow_to_share(topology, usable, offered, sharing.share.cores);
        found.among_ranks = sharing.holders > 0;
        list_cores(topology, usable);
        found.cores = (int32_t)min64(count_usable(topology, usable, HWLOC_OBJ_CORE), usable_threads());
        found.restricted = found.cores < hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
        found.threads_per_core = (int32_t)max64(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU) /
                                                       max64(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE)));
        found.numa_nodes = count_usable(topology, usable, HWLOC_OBJ_NUMANODE);
        found.all_cores =
            (int32_t)hwloc_get_nbobjs_by_depth(topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE));
        found.all_numa_nodes = (int32_t)max64(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE));
        found.memory_bytes = (int64_t)hwloc_get_root_obj(topology)->total_memory;
        const struct hwloc_obj *const cache = hwloc_get_obj_by_type(topology, HWLOC_OBJ_L2CACHE, 0);
        if (cache != NULL && cache->attr->cache.size > 0)
            found.cache_bytes = (int64_t)cache->attr->cache.size;
    }
    if (topology != NULL)
        hwloc_topology_destroy(topology);
    hwloc_bitmap_free(usable);
}

const struct topology *machine_topology(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_topology);
    return &found;
}

void machine_take_share(struct host_share share)
{
    machine_topology();
    runtime_stop_lingering();
    pthread_mutex_lock(&sharing.lock);
    if (sharing.holders++ == 0) {
        struct affinity whole;
        whole.changed = sched_getaffinity(0, sizeof whole.mask, &whole.mask) == 0;
        sharing.share = share;
        share_quota(share.ranks);
        read_topology();
        share_cores(share.cores.count > 1 && allowed.count > 0 ? &allowed.mask : NULL);
        restore_affinity(&whole);
    }
    pthread_mutex_unlock(&sharing.lock);
}

void machine_give_share_back(void)
{
    runtime_stop_lingering();
    pthread_mutex_lock(&sharing.lock);
    if (--sharing.holders == 0) {
        share_cores(NULL);
        sharing.share = (struct host_share){0};
        share_quota(1);
        read_topology();
    }
    pthread_mutex_unlock(&sharing.lock);
}

struct gpu_share machine_gpus(void)
{
    const int32_t gpus = cuda_usable_gpus(), index = sharing.share.gpus.index,
                  count = (int32_t)max64(sharing.share.gpus.count, 1);
    const int32_t first = gpus * index / count;
    return (struct gpu_share){first, (int32_t)max64(gpus > 0, gpus * (index + 1) / count - first),
                              (int32_t)divide_up(count, max64(gpus, 1))};
}

/* Under a CPU quota the workers may go anywhere, or every container on the host would crowd onto its first node. */
void machine_confine_workers(void)
{
    const int32_t cores = machine_topology()->cores;
    workers_bind(&allowed, cores == allowed.count);
}

starcg_status machine_choose_simd(void)
{
    const char *const wanted = getenv("STARCG_SIMD");
    char offered[64] = "";
    if (wanted == NULL || *wanted == '\0')
        return STARCG_OK;
    for (enum simd_level level = SIMD_PORTABLE; level < SIMD_LEVELS && simd_level_available(level); level++) {
        if (strcmp(wanted, simd_level_name(level)) == 0) {
            simd_level_choose(level);
            return STARCG_OK;
        }
        append_item(offered, sizeof offered, simd_level_name(level));
    }
    return FAIL(STARCG_INVALID, "STARCG_SIMD is '%s', but this CPU offers %s", wanted, offered);
}
