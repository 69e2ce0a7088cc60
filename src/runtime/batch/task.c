#include "runtime/batch/task.h"

#include "base/error.h"
#include "base/memory.h"

static starcg_status fill_task(struct starpu_task *task, const struct task_spec *spec)
{
    task->cl = spec->codelet;
    task->nbuffers = spec->buffer_count;
    task->where = spec->where != 0 ? (int32_t)spec->where : task->where;
    task->cl_arg = spec->argument_bytes > 0 ? allocate(1, spec->argument_bytes) : (void *)spec->argument;
    task->cl_arg_size = spec->argument_bytes;
    task->cl_arg_free = spec->argument_bytes > 0;
    if (spec->argument_bytes > 0 && task->cl_arg == NULL)
        return STARCG_NO_MEMORY;
    if (spec->argument_bytes > 0)
        memcpy(task->cl_arg, spec->argument, spec->argument_bytes);
    if (spec->buffer_count > STARPU_NMAXBUFS) {
        task->dyn_handles = allocate(spec->buffer_count, sizeof(starpu_data_handle_t));
        task->dyn_modes = task->dyn_handles != NULL ? allocate(spec->buffer_count, sizeof *task->dyn_modes) : NULL;
        if (task->dyn_modes == NULL)
            return STARCG_NO_MEMORY;
    }
    for (int32_t i = 0; i < spec->buffer_count; i++) {
        (task->dyn_handles != NULL ? task->dyn_handles : task->handles)[i] = spec->buffers[i].handle;
        (task->dyn_modes != NULL ? task->dyn_modes : task->modes)[i] = spec->buffers[i].mode;
    }
    return STARCG_OK;
}

static uint32_t devices_of(const struct task_spec *spec)
{
    return spec->where != 0 ? spec->where : codelet_devices(spec->codelet);
}

/* StarPU's own test also counts the kinds of worker that it had before it was last stopped; the task would never run.
 */
static bool has_a_worker(const struct task_spec *spec)
{
    return devices_of(spec) == 0 || (devices_of(spec) & running_devices()) != 0;
}

static bool runs_on(struct starpu_task *task, const struct task_spec *spec, int32_t worker)
{
    const struct starpu_codelet *const codelet = task->cl;
    return (devices_of(spec) & worker_device(worker)) != 0 &&
           (codelet->can_execute == NULL || codelet->can_execute((unsigned)worker, task, 0));
}

static void declare_order(struct starpu_task *task, struct task_order order)
{
    if (order.after != NULL)
        starpu_task_declare_deps_array(task, 1, &order.after);
    task->prologue_callback_pop_arg = order.starts; /* only kept there: that callback could not submit it */
}

starcg_status task_submit(const struct task_spec *spec, struct task_route route)
{
    struct starpu_task *const task = starpu_task_create();
    starcg_status status = fill_task(task, spec);
    task->callback_func = route.done;
    task->callback_arg = route.context;
    fault_route(task, route.fault);
    if (status == STARCG_OK && route.worker >= 0 && runs_on(task, spec, route.worker)) {
        task->execute_on_a_specific_worker = 1;
        task->workerid = (unsigned)route.worker;
    }
    if (status == STARCG_OK && has_a_worker(spec))
        declare_order(task, route.order);
    if (status == STARCG_OK && (!has_a_worker(spec) || starpu_task_submit(task) != 0))
        status =
            FAIL(STARCG_DEVICE_ERROR, "none of StarPU's workers can run the codelet %s", codelet_name(spec->codelet));
    if (status != STARCG_OK) {
        task->destroy = 0;
        starpu_task_destroy(task);
    }
    return status;
}

starcg_status step_submit(const struct step *step)
{
    const struct task_spec spec = step_task(step);
    return task_submit(&spec, (struct task_route){.worker = -1});
}

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static double one_microsecond(struct starpu_task *task, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)task, (void)arch, (void)implementation;
    return 1;
}

struct starpu_task *relay_create(void)
{
    static struct starpu_perfmodel model = {.type = STARPU_PER_ARCH, .arch_cost_function = one_microsecond};
    static struct starpu_codelet codelet = {.name = "starcg_relay", .model = &model, .cpu_funcs = {do_nothing}};
    struct starpu_task *const relay = starpu_task_create();
    relay->cl = &codelet;
    return relay;
}

bool relay_submit(struct starpu_task *relay)
{
    return starpu_task_submit(relay) == 0;
}

void relay_on_start(void)
{
    struct starpu_task *const relay = starpu_task_get_current()->prologue_callback_pop_arg;
    if (relay != NULL && !relay_submit(relay))
        fault_in_task("no core took a task");
}
