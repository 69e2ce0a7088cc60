#include "runtime/starpu/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <starpu.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/overlay.h"
#include "base/recycling.h"
#include "cuda/device.h"
#include "runtime/starpu/bus_calibration.h"
#include "runtime/starpu/calibration.h"
#include "runtime/starpu/caller.h"
#include "runtime/starpu/discovery.h"
#include "runtime/starpu/linger.h"
#include "runtime/starpu/staged_copy.h"
#include "runtime/starpu/warnings.h"
#include "runtime/starpu/worker_yield.h"

static struct {
    pthread_mutex_t lock;
    _Atomic int32_t owners;
    int32_t active;
    _Atomic int64_t generation;
    bool started_here, kept_awake;
    atomic_bool lingering; /* StarPU has no owner, and is paused or just stopping */
    uint64_t signature;    /* of its start */
    bool inherited;        /* then the lock may be held for ever, and nothing here is touched again */
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Runs in the child of a fork. A lock that is held belongs to a thread that was about to start or use StarPU. */
static void note_fork(void)
{
    if (starpu_is_initialized() || pthread_mutex_trylock(&runtime.lock) != 0)
        runtime.inherited = true;
    else
        pthread_mutex_unlock(&runtime.lock);
    runtime.lingering = false;
    linger_forget_timer();
    warnings_unhide();
}

__attribute__((constructor)) static void watch_process(void)
{
    pthread_atfork(runtime_stop_lingering, NULL, note_fork);
    atexit(runtime_stop_lingering);
}

bool runtime_is_inherited(void)
{
    return runtime.inherited;
}

starcg_status runtime_check_process(void)
{
    if (!runtime.inherited)
        return STARCG_OK;
    return FAIL(STARCG_DEVICE_ERROR,
                "this process was forked while StarPU was running, and has none of its workers; before a fork, free "
                "every solver and match every starcg_init, or else start a new program (in Python, the start method "
                "'spawn')");
}

bool runtime_running(struct worker_counts *counts)
{
    pthread_mutex_lock(&runtime.lock);
    const bool running = starpu_is_initialized() && !runtime.lingering;
    if (running)
        *counts =
            (struct worker_counts){(int32_t)starpu_cpu_worker_get_count(), (int32_t)starpu_cuda_worker_get_count()};
    pthread_mutex_unlock(&runtime.lock);
    return running;
}

/* StarPU serves small requests from chunks of 32 MiB, and waits for ever for one that does not fit. Under a limit of
 * LEAST_MIB, the reserve of usable_gpu_bytes is less than a chunk. */
static bool chunks_would_crowd_gpu(void)
{
    enum { LEAST_MIB = 80 };
    const int32_t limit = environment_count("STARPU_LIMIT_CUDA_MEM", 0);
    return limit > 0 && limit < LEAST_MIB;
}

static starcg_status init_starpu(struct worker_counts counts, const struct start_hooks *hooks)
{
    struct starpu_conf conf;
    bool calibrated = false;
    TRY(calibrate_bus_in_child(&calibrated));
    starpu_conf_init(&conf);
    conf.precedence_over_environment_variables =
        1; /* starpu_conf_init has read them; starpu_init would take an empty one for 0 */
    conf.bus_calibrate = calibrated ? 0 : conf.bus_calibrate;
    conf.catch_signals = 0;
    conf.nopencl = 0;
    conf.ncpus = counts.cpus;
    conf.ncuda = cuda_usable_gpus() > 0 ? counts.gpus : 0;
    if (cuda_is_lost()) /* StarPU remembers the parent's GPU workers, and would ask CUDA for pinned memory */
        overlay_set("STARPU_DISABLE_PINNING", "1");
    if (chunks_would_crowd_gpu())
        overlay_default("STARPU_SUBALLOCATOR", "0");
    TRY(hooks->configure(hooks->context, &conf));
    discovery_limit(cuda_usable_gpus() > 0 && (conf.ncuda != 0 || conf.bus_calibrate > 0));
    const int result = starpu_init(&conf);
    if (result == -ENODEV)
        return FAIL(STARCG_DEVICE_ERROR, "StarPU found no worker to start; see STARPU_NCPU and STARPU_NCUDA");
    if (result != 0)
        return FAIL(STARCG_DEVICE_ERROR, "StarPU could not start: %s", strerror(-result));
    if (policy_asked() != NULL && strcmp(policy_asked(), policy_running()) != 0) { /* StarPU falls back to lws */
        starpu_shutdown();
        return FAIL(STARCG_INVALID,
                    "STARPU_SCHED is '%s', but STARPU_SCHED_LIB names no library that loads and has such a policy",
                    policy_asked());
    }
    hooks->started();
    if (!starpu_profiling_status_get()) /* for the workers' busy time */
        starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    return STARCG_OK;
}

static starcg_status start_starpu(struct worker_counts counts, const struct start_hooks *hooks)
{
    struct calibration calibration;
    struct worker_counts asked;
    TRY(environment_read(&asked));
    counts.cpus = asked.cpus != ALL_WORKERS ? asked.cpus : counts.cpus;
    counts.gpus = asked.gpus != ALL_WORKERS ? asked.gpus : counts.gpus;
    TRY(overlay_begin());
    const struct caller caller = caller_borrow();
    warnings_hide();
    starcg_status status = calibration_prepare(hooks->shape(), &calibration);
    if (status == STARCG_OK)
        status = init_starpu(counts, hooks);
    calibration_release(&calibration);
    warnings_unhide();
    caller_restore(&caller);
    overlay_end();
    return status;
}

static void stop_starpu(void)
{
    workers_stop_yielding();
    starpu_shutdown();
    cuda_set_home_gpu(0);
}

static void end_lingering(void)
{
    if (!runtime.lingering)
        return;
    starpu_resume();
    stop_starpu();
    runtime.lingering = false;
}

/* It takes the lock only if there is something to stop, since the CUDA driver may fork while StarPU starts. */
void runtime_stop_lingering(void)
{
    if (!runtime.lingering)
        return;
    pthread_mutex_lock(&runtime.lock);
    end_lingering();
    pthread_mutex_unlock(&runtime.lock);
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

static void keep_memory(bool keep)
{
    recycling_allow(keep);
    gpu_keep_memory(keep);
    staging_allow(keep);
}

starcg_status runtime_acquire(struct worker_counts counts, const struct start_hooks *hooks)
{
    starcg_status status = STARCG_OK;
    TRY(runtime_check_process());
    pthread_mutex_lock(&runtime.lock);
    const uint64_t signature = runtime.owners == 0 ? linger_signature(counts) : runtime.signature;
    if (runtime.owners > 0 || (runtime.lingering && signature == runtime.signature)) {
        runtime.lingering = false;
        become_active();
    } else {
        end_lingering();
        runtime.signature = signature;
        runtime.generation++;
        runtime.kept_awake = false;
        const bool starts = hooks != NULL && !starpu_is_initialized();
        runtime.started_here = starts;
        status = starts ? start_starpu(counts, hooks) : STARCG_OK;
        runtime.active = status == STARCG_OK;
    }
    if (status == STARCG_OK && runtime.owners++ == 0)
        keep_memory(true);
    pthread_mutex_unlock(&runtime.lock);
    return status;
}

/* The first StarPU never lingers, so a program that solves once sees it stop with its solver. */
static void drop_last_reference(void)
{
    runtime.lingering =
        runtime.generation > 1 && !runtime.kept_awake && starpu_cuda_worker_get_count() == 0 && linger_is_harmless();
    if (runtime.lingering && linger_set_timer(runtime_stop_lingering)) {
        become_idle();
    } else {
        const struct caller caller = caller_borrow();
        stop_starpu();
        caller_restore(&caller);
        runtime.lingering = false;
    }
}

void runtime_hold(void)
{
    runtime_acquire((struct worker_counts){ALL_WORKERS, ALL_WORKERS}, NULL);
}

bool runtime_is_held(void)
{
    return !runtime.inherited && runtime.owners > 0;
}

bool runtime_join(void)
{
    if (!runtime_is_held())
        return false;
    pthread_mutex_lock(&runtime.lock);
    const bool joins = runtime.owners > 0;
    if (joins) {
        runtime.owners++;
        become_active();
    }
    pthread_mutex_unlock(&runtime.lock);
    return joins;
}

void runtime_release(void)
{
    pthread_mutex_lock(&runtime.lock);
    if (--runtime.owners == 0)
        keep_memory(false);
    if (runtime.owners > 0)
        become_idle();
    else if (runtime.started_here)
        drop_last_reference();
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
    TRY(runtime_check_process());
    pthread_mutex_lock(&runtime.lock);
    const bool running = starpu_is_initialized() && !runtime.lingering;
    if (runtime.owners > 0 && !runtime.kept_awake) {
        runtime.kept_awake = true;
        become_active();
    }
    pthread_mutex_unlock(&runtime.lock);
    return running ? STARCG_OK : FAIL(STARCG_INVALID, "StarPU is not running; call starpu_init or starcg_init first");
}

int64_t runtime_generation(void)
{
    return runtime.generation;
}
