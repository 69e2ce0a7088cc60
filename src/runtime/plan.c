#include "runtime/plan.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch.h"
#include "runtime/runtime.h"

/* A block's steps that are not yet submitted, and the batches that it has had. */
struct lane {
    int32_t worker;
    struct step *steps;
    int64_t step_count, step_capacity;
    struct batch **batches;
    int64_t batch_count, batch_capacity;
};

struct plan {
    struct lane *lanes;
    int32_t blocks;
    bool merging;
    starcg_status status;
    _Atomic int64_t tasks[STARPU_NMAXWORKERS];
};

starcg_status plan_create(int32_t blocks, const int32_t *workers, bool merging, struct plan **plan)
{
    struct lane *const lanes = allocate_zeroed(blocks, sizeof *lanes);
    *plan = lanes != NULL ? allocate_zeroed(1, sizeof **plan) : NULL;
    if (*plan == NULL) {
        free(lanes);
        return STARCG_NO_MEMORY;
    }
    for (int32_t block = 0; block < blocks; block++)
        lanes[block].worker = workers[block];
    (*plan)->lanes = lanes;
    (*plan)->blocks = blocks;
    (*plan)->merging = merging;
    return STARCG_OK;
}

static struct batch *batch_for_steps(struct lane *lane)
{
    for (int64_t i = lane->batch_count - 1; i >= 0; i--)
        if (batch_matches(lane->batches[i], lane->steps, lane->step_count))
            return lane->batches[i];
    if (!reserve((void *)&lane->batches, &lane->batch_capacity, lane->batch_count + 1, sizeof(struct batch *)))
        return NULL;
    struct batch *const batch = batch_create(lane->steps, lane->step_count);
    if (batch != NULL)
        lane->batches[lane->batch_count++] = batch;
    return batch;
}

/* Runs on the worker that is about to run the task. */
static void count_task(void *argument)
{
    struct plan *const plan = argument;
    const int worker = starpu_worker_get_id();
    if (worker >= 0)
        atomic_fetch_add_explicit(&plan->tasks[worker], 1, memory_order_relaxed);
}

static starcg_status submit(struct plan *plan, struct lane *lane)
{
    struct batch *const batch = batch_for_steps(lane);
    struct starpu_task *const task = batch != NULL ? batch_task(batch) : NULL;
    if (task == NULL)
        return STARCG_NO_MEMORY;
    task->prologue_callback_pop_func = count_task;
    task->prologue_callback_pop_arg = plan;
    if (lane->worker >= 0) {
        task->execute_on_a_specific_worker = 1;
        task->workerid = (unsigned)lane->worker;
    }
    if (starpu_task_submit(task) == 0)
        return STARCG_OK;
    set_error("no worker can run %s", task->cl->name);
    task->destroy = 0;
    starpu_task_destroy(task);
    return STARCG_DEVICE_ERROR;
}

static void flush_lane(struct plan *plan, struct lane *lane)
{
    if (lane->step_count > 0 && plan->status == STARCG_OK)
        plan->status = submit(plan, lane);
    lane->step_count = 0;
}

void plan_add(struct plan *plan, int32_t block, const struct step *step)
{
    struct lane *const lane = &plan->lanes[block];
    if (plan->status != STARCG_OK)
        return;
    if (step->fuse != NULL && lane->step_count > 0 && step->fuse(&lane->steps[lane->step_count - 1], step))
        return;
    if (!reserve(&lane->steps, &lane->step_capacity, lane->step_count + 1, sizeof *step)) {
        plan->status = STARCG_NO_MEMORY;
        return;
    }
    memcpy(&lane->steps[lane->step_count++], step, sizeof *step);
    if (!plan->merging)
        flush_lane(plan, lane);
}

static void flush_lanes(struct plan *plan)
{
    for (int32_t block = 0; block < plan->blocks; block++)
        flush_lane(plan, &plan->lanes[block]);
}

void plan_exchange(struct plan *plan)
{
    if (plan->blocks > 1)
        flush_lanes(plan);
}

starcg_status plan_flush(struct plan *plan)
{
    flush_lanes(plan);
    return plan->status != STARCG_OK ? plan->status : runtime_check_fault();
}

void plan_upload(const struct plan *plan, int32_t block, starpu_data_handle_t handle)
{
    const int32_t worker = plan->lanes[block].worker;
    if (worker >= 0 && handle != NULL)
        starpu_data_fetch_on_node(handle, starpu_worker_get_memory_node((unsigned)worker), 0);
}

int64_t plan_take_task_count(struct plan *plan, int32_t worker)
{
    return atomic_exchange(&plan->tasks[worker], 0);
}

void plan_forget(struct plan *plan)
{
    for (struct lane *lane = plan->lanes; lane < plan->lanes + plan->blocks; lane++) {
        while (lane->batch_count > 0)
            batch_free(lane->batches[--lane->batch_count]);
        lane->step_count = 0;
    }
    plan->status = STARCG_OK;
}

void plan_free(struct plan *plan)
{
    if (plan == NULL)
        return;
    plan_forget(plan);
    for (int32_t block = 0; block < plan->blocks; block++) {
        free(plan->lanes[block].steps);
        free((void *)plan->lanes[block].batches);
    }
    free(plan->lanes);
    free(plan);
}
