#include "runtime/batch/task.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch/batch_codelet.h"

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

static starcg_status route_task(struct starpu_task *task, const struct task_spec *spec, struct task_route route)
{
    /* A codelet's own can_execute may turn down all workers of the route's kinds. */
    if ((devices_of(spec) & route.where) != 0 &&
        (spec->codelet->can_execute == NULL || spec->codelet->model == &foreseen_model))
        task->where = (int32_t)(devices_of(spec) & route.where);
    policy_set_owner(task, route.owner);
    fault_route(task, route.fault);
    if (route.done == NULL)
        return STARCG_OK;
    if ((task->callback_arg = allocate(1, route.note_bytes)) == NULL)
        return STARCG_NO_MEMORY;
    memcpy(task->callback_arg, route.note, route.note_bytes);
    task->callback_func = route.done;
    task->callback_arg_free = 1;
    return STARCG_OK;
}

starcg_status task_submit(const struct task_spec *spec, struct task_route route)
{
    struct starpu_task *const task = starpu_task_create();
    starcg_status status = fill_task(task, spec);
    if (status == STARCG_OK)
        status = route_task(task, spec, route);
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
    return task_submit(&spec, (struct task_route){0});
}
