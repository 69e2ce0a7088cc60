#include "runtime/sched/workers.h"

#include <starpu.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/overlay.h"
#include "base/threads.h"
#include "cuda/device.h"
#include "runtime/machine/gpus.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/worker_yield.h"
#include "starcg/codelet.h"

/* With more cores than this, one is reserved for the thread that submits tasks, which would otherwise stall a
 * worker. */
enum { FEW_CORES = 4, FEW_CORES_AMONG_RANKS = 2 };

/* Its worker, and an allowance for those that CUDA makes for a context. */
enum { THREADS_OF_A_GPU = 4 };

/* The calls of starcg_init that starcg_finalize has not yet matched. Each holds a reference to StarPU. */
static _Atomic int32_t open_inits;

static struct machine_shape shape_for_starpu(void)
{
    const struct topology *const topology = machine_topology();
    return (struct machine_shape){topology->all_cores, (int32_t)min64(topology->all_numa_nodes, STARPU_MAXNUMANODES),
                                  (int32_t)min64(gpu_count(), STARPU_MAXCUDADEVS)};
}

static starcg_status use_sound_gpus(struct gpu_request *request, struct starpu_conf *conf)
{
    const struct gpu_list list = gpus_pick(conf->ncuda, request->bytes, request->preferred);
    snprintf(request->passed_over, sizeof request->passed_over, "%s", list.passed_over);
    if (list.count == 0 && (request->required || conf->ncpus == 0))
        return FAIL(STARCG_DEVICE_ERROR, "%s", list.passed_over);
    conf->ncuda = list.count;
    conf->use_explicit_workers_cuda_gpuid = 1;
    for (int32_t i = 0; i < list.count; i++)
        conf->workers_cuda_gpuid[i] = (unsigned)list.ids[i];
    cuda_set_home_gpu(list.count > 0 ? list.ids[0] : 0);
    if (list.count > 0)
        gpu_choose(list.ids[0]);
    return STARCG_OK;
}

/* Starts fewer CPU workers if there are not threads for all. */
static starcg_status fit_to_threads(struct starpu_conf *conf, const struct topology *topology)
{
    const int32_t gpus = (int32_t)min64(conf->ncuda < 0 ? INT32_MAX : conf->ncuda, cuda_usable_gpus()),
                  cpus = (int32_t)min64(conf->ncpus < 0
                                            ? topology->cores * environment_count("STARPU_NTHREADS_PER_CORE", 1)
                                            : conf->ncpus,
                                        STARPU_MAXCPUS),
                  others = gpus * THREADS_OF_A_GPU + topology->among_ranks;
    int32_t made = 0;
    TRY(try_threads(others + (cpus > 0), others + cpus, &made));
    if (made < others + cpus) {
        conf->ncpus = made - others;
        conf->reserve_ncpus = 0;
    }
    return STARCG_OK;
}

/* StarPU reads STARPU_SCHED again as it starts, and would warn of a name that is not one of its own. */
static void use_default_policy(struct starpu_conf *conf)
{
    if (policy_asked() != NULL)
        return;
    conf->sched_policy = starcg_sched_policy();
    conf->sched_policy_name = NULL;
    if (getenv("STARPU_SCHED") != NULL)
        overlay_set("STARPU_SCHED", "");
}

static starcg_status check_at_most(const char *variable, int32_t most)
{
    const int32_t value = environment_count(variable, 0);
    return value <= most ? STARCG_OK
                         : FAIL(STARCG_INVALID, "%s must be at most %d here, not '%d'", variable, most, value);
}

static starcg_status check_against_topology(const struct topology *topology)
{
    const int32_t threads = topology->all_cores * topology->threads_per_core;
    TRY(check_at_most("STARPU_NTHREADS_PER_CORE", topology->threads_per_core));
    TRY(check_at_most("STARPU_MAIN_THREAD_COREID", topology->all_cores - 1));
    TRY(check_at_most("STARPU_MPI_THREAD_COREID", topology->all_cores - 1));
    TRY(check_at_most("STARPU_MAIN_THREAD_CPUID", threads - 1));
    return check_at_most("STARPU_MPI_THREAD_CPUID", threads - 1);
}

static starcg_status configure_workers(void *request, struct starpu_conf *conf)
{
    const struct topology *const topology = machine_topology();
    TRY(check_against_topology(topology));
    use_default_policy(conf);
    if (conf->ncuda != 0)
        TRY(use_sound_gpus(request, conf));
    if (conf->ncpus < 0 && conf->reserve_ncpus < 0 &&
        topology->cores > (topology->among_ranks ? FEW_CORES_AMONG_RANKS : FEW_CORES))
        conf->reserve_ncpus = 1;
    if (conf->ncpus < 0 && topology->restricted) { /* StarPU knows no quota, and not every mask */
        const int32_t drivers = conf->ncuda < 0 ? cuda_usable_gpus() : conf->ncuda;
        const int64_t left = topology->cores - max64(conf->reserve_ncpus, 0);
        conf->ncpus = left > 0 ? (int32_t)max64(1, left - drivers) : 0;
        conf->reserve_ncpus = 0;
    }
    return fit_to_threads(conf, topology);
}

static void adjust_started_workers(void)
{
    machine_confine_workers();
    if (machine_topology()->among_ranks || policy_asked() != NULL)
        workers_start_yielding();
}

starcg_status workers_acquire(struct worker_counts counts, struct gpu_request *request)
{
    return runtime_acquire(counts,
                           &(struct start_hooks){shape_for_starpu, configure_workers, adjust_started_workers, request});
}

starcg_status starcg_init(int32_t cores, int32_t gpus)
{
    struct worker_counts asked;
    if (cores < ALL_WORKERS || gpus < ALL_WORKERS || (cores == 0 && gpus == 0))
        return FAIL(STARCG_INVALID, "expected numbers of cores and GPUs, not both 0, or -1 for all; found %d and %d",
                    cores, gpus);
    TRY(runtime_check_process());
    if (gpus > 0 && gpus > cuda_usable_gpus())
        return FAIL(STARCG_INVALID, "%d GPUs were asked for, but there are %d", gpus, cuda_usable_gpus());
    TRY(environment_read(&asked));
    TRY(machine_choose_simd());
    TRY(workers_acquire((struct worker_counts){cores, WITH_CUDA ? gpus : 0},
                        &(struct gpu_request){.preferred = -1, .required = gpus > 0}));
    runtime_leave();
    open_inits++;
    return STARCG_OK;
}

starcg_status starcg_finalize(void)
{
    int32_t inits = open_inits;
    while (inits > 0 && !atomic_compare_exchange_weak(&open_inits, &inits, inits - 1))
        continue;
    if (inits == 0)
        return FAIL(STARCG_INVALID, "starcg_finalize has no starcg_init to match");
    if (!runtime_is_inherited()) {
        runtime_enter();
        runtime_release();
        runtime_stop_lingering();
    }
    return STARCG_OK;
}
