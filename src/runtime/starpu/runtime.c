#include "runtime/starpu/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>

#include "base/error.h"
#include "cuda/device.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/bus_calibration.h"
#include "runtime/starpu/calibration.h"

/* With more cores than this, one is left to the thread that submits tasks; it would otherwise stall a worker. */
enum { FEW_CORES = 4, FEW_CORES_AMONG_RANKS = 2 };

static struct {
    pthread_mutex_t lock;
    int32_t owners, active;
    int32_t inits; /* the owners that are calls of starcg_init */
    _Atomic int64_t generation;
    int32_t yield_hook; /* or negative */
    bool started_here, kept_awake;
    const char *_Atomic fault;
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER, .yield_hook = -1};

bool runtime_running(struct worker_counts *counts)
{
    pthread_mutex_lock(&runtime.lock);
    const bool running = starpu_is_initialized();
    if (running)
        *counts =
            (struct worker_counts){(int32_t)starpu_cpu_worker_get_count(), (int32_t)starpu_cuda_worker_get_count()};
    pthread_mutex_unlock(&runtime.lock);
    return running;
}

static void use_own_gpus(struct starpu_conf *conf)
{
    const struct gpu_share own = machine_gpus();
    conf->ncuda = conf->ncuda < 0 ? own.count : (int32_t)min64(conf->ncuda, own.count);
    conf->use_explicit_workers_cuda_gpuid = 1;
    for (int32_t i = 0; i < conf->ncuda; i++)
        conf->workers_cuda_gpuid[i] = (unsigned)(own.first + i);
}

/* A worker of either kind spins, and would keep a core that it shares from the thread that it is waiting for. */
static unsigned give_way(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

static starcg_status init_starpu(struct worker_counts counts)
{
    struct starpu_conf conf;
    bool calibrated = false;
    struct worker_counts asked;
    TRY(environment_read(&asked));
    TRY(calibrate_apart(&calibrated));
    starpu_conf_init(&conf);
    conf.precedence_over_environment_variables = 1; /* it has read them, and takes an empty one for 0 */
    conf.bus_calibrate = calibrated ? 0 : conf.bus_calibrate;
    conf.catch_signals = 0;
    conf.nopencl = 0;
    conf.ncpus = asked.cpus != ALL_WORKERS ? asked.cpus : counts.cpus;
    conf.ncuda = asked.gpus != ALL_WORKERS ? asked.gpus : counts.gpus;
    const struct topology *const topology = machine_topology();
    if (topology->among_ranks && conf.ncuda != 0 && environment_value("STARPU_WORKERS_CUDAID") == NULL)
        use_own_gpus(&conf);
    if (conf.ncpus < 0 && conf.reserve_ncpus < 0 &&
        topology->cores > (topology->among_ranks ? FEW_CORES_AMONG_RANKS : FEW_CORES))
        conf.reserve_ncpus = 1;
    if (conf.ncpus < 0 && topology->restricted) { /* StarPU knows no quota, and not every mask */
        const int32_t drivers = conf.ncuda < 0 ? gpu_count() : conf.ncuda;
        const int64_t left = topology->cores - max64(conf.reserve_ncpus, 0);
        conf.ncpus = left > 0 ? (int32_t)max64(1, left - drivers) : 0;
        conf.reserve_ncpus = 0;
    }
    const int result = starpu_init(&conf);
    if (result == -ENODEV)
        return FAIL(STARCG_DEVICE_ERROR, "StarPU found no worker to start; see STARPU_NCPU and STARPU_NCUDA");
    if (result != 0)
        return FAIL(STARCG_DEVICE_ERROR, "StarPU could not start: %s", strerror(-result));
    machine_confine_workers();
    if (topology->among_ranks)
        runtime.yield_hook = starpu_progression_hook_register(give_way, NULL);
    if (!starpu_profiling_status_get()) /* for the workers' busy time */
        starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    return STARCG_OK;
}

static starcg_status start_starpu(struct worker_counts counts)
{
    struct calibration calibration;
    starcg_status status = calibration_prepare(&calibration);
    if (status == STARCG_OK)
        status = init_starpu(counts);
    calibration_release(&calibration);
    return status;
}

static void stop_starpu(void)
{
    if (runtime.yield_hook >= 0)
        starpu_progression_hook_deregister(runtime.yield_hook);
    runtime.yield_hook = -1;
    starpu_shutdown();
}

static void become_active(void)
{
    if (runtime.active++ == 0 && runtime.started_here)
        starpu_resume();
}

static void become_idle(void)
{
    if (--runtime.active == 0 && runtime.started_here)
        starpu_pause();
}

starcg_status runtime_acquire(struct worker_counts counts)
{
    starcg_status status = STARCG_OK;
    pthread_mutex_lock(&runtime.lock);
    if (runtime.owners > 0) {
        become_active();
    } else {
        runtime.generation++;
        runtime.fault = NULL;
        runtime.kept_awake = false;
        runtime.started_here = !starpu_is_initialized();
        status = runtime.started_here ? start_starpu(counts) : STARCG_OK;
        runtime.active = status == STARCG_OK;
    }
    runtime.owners += status == STARCG_OK;
    pthread_mutex_unlock(&runtime.lock);
    return status;
}

void runtime_release(void)
{
    pthread_mutex_lock(&runtime.lock);
    if (--runtime.owners > 0)
        become_idle();
    else if (runtime.started_here)
        stop_starpu();
    pthread_mutex_unlock(&runtime.lock);
}

void runtime_enter(void)
{
    pthread_mutex_lock(&runtime.lock);
    become_active();
    pthread_mutex_unlock(&runtime.lock);
}

void runtime_leave(void)
{
    pthread_mutex_lock(&runtime.lock);
    become_idle();
    pthread_mutex_unlock(&runtime.lock);
}

starcg_status runtime_keep_awake(void)
{
    pthread_mutex_lock(&runtime.lock);
    const bool running = starpu_is_initialized();
    if (runtime.owners > 0 && !runtime.kept_awake) {
        runtime.kept_awake = true;
        become_active();
    }
    pthread_mutex_unlock(&runtime.lock);
    return running ? STARCG_OK : FAIL(STARCG_INVALID, "StarPU is not running; call starpu_init or starcg_init first");
}

starcg_status starcg_init(int32_t cores, int32_t gpus)
{
    struct worker_counts asked;
    if (cores < ALL_WORKERS || gpus < ALL_WORKERS || (cores == 0 && gpus == 0))
        return FAIL(STARCG_INVALID, "expected numbers of cores and GPUs, not both 0, or -1 for all; found %d and %d",
                    cores, gpus);
    if (gpus > 0 && gpus > gpu_count())
        return FAIL(STARCG_INVALID, "%d GPUs were asked for, but there are %d", gpus, gpu_count());
    TRY(environment_read(&asked));
    TRY(machine_choose_simd());
    TRY(runtime_acquire((struct worker_counts){cores, WITH_CUDA ? gpus : 0}));
    pthread_mutex_lock(&runtime.lock);
    runtime.inits++;
    become_idle();
    pthread_mutex_unlock(&runtime.lock);
    return STARCG_OK;
}

starcg_status starcg_finalize(void)
{
    pthread_mutex_lock(&runtime.lock);
    const bool initialised = runtime.inits > 0;
    if (initialised) {
        runtime.inits--;
        become_active();
    }
    pthread_mutex_unlock(&runtime.lock);
    if (!initialised)
        return FAIL(STARCG_INVALID, "starcg_finalize has no starcg_init to match");
    runtime_release();
    return STARCG_OK;
}

int64_t runtime_generation(void)
{
    return runtime.generation;
}

const char *runtime_policy(void)
{
    const struct starpu_sched_policy *const policy = starpu_sched_ctx_get_sched_policy(0);
    return policy != NULL && policy->policy_name != NULL ? policy->policy_name : "custom";
}

void runtime_report_fault(const char *fault)
{
    const char *none = NULL;
    if (fault != NULL)
        atomic_compare_exchange_strong(&runtime.fault, &none, fault);
}

starcg_status runtime_check_fault(void)
{
    const char *const fault = runtime.fault;
    return fault == NULL ? STARCG_OK : FAIL(STARCG_DEVICE_ERROR, "the GPU failed: %s", fault);
}
