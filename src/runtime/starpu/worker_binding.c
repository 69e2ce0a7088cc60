#include "runtime/starpu/worker_binding.h"

#include "runtime/starpu/environment.h"

struct binding {
    const struct allowed_cores *allowed;
    bool pin;
};

static void bind_worker(void *argument)
{
    const struct binding *const binding = argument;
    const struct allowed_cores *const allowed = binding->allowed;
    cpu_set_t set = allowed->mask;
    if (binding->pin) {
        CPU_ZERO(&set);
        CPU_SET((size_t)allowed->threads[starpu_worker_get_id() % allowed->count], &set);
    }
    sched_setaffinity(0, sizeof set, &set);
}

void workers_bind(const struct allowed_cores *allowed, bool pin)
{
    struct binding binding = {allowed, pin};
    if (!environment_value("STARPU_WORKERS_CPUID") && !environment_value("STARPU_WORKERS_COREID") &&
        !environment_value("STARPU_WORKERS_NOBIND"))
        starpu_execute_on_each_worker_ex(bind_worker, &binding, STARPU_CPU | STARPU_CUDA, "starcg_confine");
}
