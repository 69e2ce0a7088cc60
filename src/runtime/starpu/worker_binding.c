#include "runtime/starpu/worker_binding.h"

#include <pthread.h>

#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/runtime.h"

struct binding {
    const struct allowed_cores *allowed; /* NULL to leave the workers where they are */
    bool by_node;
};

static struct {
    pthread_mutex_t lock;
    int64_t generation; /* of the runtime whose workers these are */
    cpu_set_t cores[STARPU_NMAXWORKERS];
} bound = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void bind_worker(void *argument)
{
    const struct binding *const binding = argument;
    const struct allowed_cores *const allowed = binding->allowed;
    const int worker = starpu_worker_get_id();
    cuda_go_home(); /* a core's worker allocates pinned memory */
    if (allowed != NULL)
        sched_setaffinity(0, sizeof(cpu_set_t),
                          binding->by_node ? &allowed->near[worker % allowed->count] : &allowed->mask);
    sched_getaffinity(0, sizeof(cpu_set_t), &bound.cores[worker]);
}

static void bind_once(struct binding binding)
{
    pthread_mutex_lock(&bound.lock);
    if (bound.generation != runtime_generation())
        starpu_execute_on_each_worker_ex(bind_worker, &binding, STARPU_CPU | STARPU_CUDA, "starcg_bind");
    bound.generation = runtime_generation();
    pthread_mutex_unlock(&bound.lock);
}

void workers_bind(const struct allowed_cores *allowed, bool by_node)
{
    const bool chosen = environment_value("STARPU_WORKERS_CPUID") || environment_value("STARPU_WORKERS_COREID") ||
                        environment_value("STARPU_WORKERS_NOBIND");
    bind_once((struct binding){chosen || allowed->count == 0 ? NULL : allowed, by_node});
}

const cpu_set_t *worker_cores(int32_t worker)
{
    bind_once((struct binding){NULL, false});
    return &bound.cores[worker];
}
