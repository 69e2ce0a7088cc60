#include "runtime/plan.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch.h"
#include "runtime/runtime.h"

/* Arguments that change from solve to solve make ever new batches; beyond so many, a lane's are dropped. */
enum { KEPT_BATCHES = 48 };

/* A block's steps that are not yet submitted, and the batches that it has had. */
struct lane {
    struct plan *plan;
    int32_t worker;
    cpu_set_t cores;
    struct step *steps;
    int64_t step_count, step_capacity;
    struct batch **batches;
    int64_t batch_count, batch_capacity;
};

struct plan {
    struct lane *lanes;
    int32_t blocks;
    bool merging, guarded, recurring, calibrating, lacks_timings;
    starcg_status status;
    _Atomic int64_t unfinished;
    struct activity *activity;
};

static void note_cores(void *argument)
{
    const struct plan *const plan = argument;
    for (struct lane *lane = plan->lanes; lane < plan->lanes + plan->blocks; lane++)
        if (lane->worker == starpu_worker_get_id())
            sched_getaffinity(0, sizeof lane->cores, &lane->cores);
}

starcg_status plan_create(int32_t blocks, const int32_t *workers, bool merging, struct plan **plan)
{
    struct lane *const lanes = allocate_zeroed(blocks, sizeof *lanes);
    *plan = lanes != NULL ? allocate_zeroed(1, sizeof **plan) : NULL;
    if (*plan == NULL) {
        free(lanes);
        return STARCG_NO_MEMORY;
    }
    for (int32_t block = 0; block < blocks; block++)
        lanes[block] = (struct lane){.plan = *plan, .worker = workers[block]};
    (*plan)->lanes = lanes;
    (*plan)->blocks = blocks;
    (*plan)->merging = merging;
    if (blocks > 1 && workers[0] >= 0 && starpu_cpu_worker_get_count() > 0)
        starpu_execute_on_each_worker_ex(note_cores, *plan, STARPU_CPU, "starcg_locate");
    return STARCG_OK;
}

static struct batch *batch_for_steps(struct lane *lane)
{
    for (int64_t i = lane->batch_count - 1; i >= 0; i--)
        if (batch_matches(lane->batches[i], lane->steps, lane->step_count))
            return lane->batches[i];
    if (!reserve((void *)&lane->batches, &lane->batch_capacity, lane->batch_count + 1, sizeof(struct batch *)))
        return NULL;
    struct batch *const batch = batch_create(lane->steps, lane->step_count, lane->worker < 0);
    if (batch != NULL)
        lane->batches[lane->batch_count++] = batch;
    return batch;
}

/* Runs on the worker that ran the task. */
static void finish_task(void *argument)
{
    const struct lane *const lane = argument;
    struct plan *const plan = lane->plan;
    if (plan->activity != NULL)
        activity_note(plan->activity, (int32_t)(lane - plan->lanes));
    plan->unfinished--;
}

static void submit(struct plan *plan, struct lane *lane, const struct task_spec *spec)
{
    plan->unfinished++;
    plan->status = task_submit(spec, (struct task_route){lane->worker, finish_task, lane});
    plan->unfinished -= plan->status != STARCG_OK;
}

static void flush_lane(struct plan *plan, struct lane *lane)
{
    if (lane->step_count > 0 && plan->status == STARCG_OK) {
        struct batch *const batch = batch_for_steps(lane);
        if (batch != NULL) {
            const struct task_spec spec = batch_task(batch, plan->recurring);
            submit(plan, lane, &spec);
            plan->calibrating = plan->calibrating || (spec.codelet->model != NULL && spec.codelet->model->benchmarking);
            plan->lacks_timings = plan->lacks_timings || (plan->recurring && !batch_is_calibrated(batch));
        } else {
            plan->status = STARCG_NO_MEMORY;
        }
    }
    lane->step_count = 0;
}

static void flush_lanes(struct plan *plan)
{
    for (int32_t block = 0; block < plan->blocks; block++)
        flush_lane(plan, &plan->lanes[block]);
}

static bool conflicts(const struct lane *lane, struct starpu_data_descr buffer)
{
    for (const struct step *step = lane->steps; step < lane->steps + lane->step_count; step++)
        for (int32_t i = 0; i < step->buffer_count; i++)
            if (step->buffers[i].handle == buffer.handle && (step->buffers[i].mode | buffer.mode) & STARPU_W)
                return true;
    return false;
}

/* Exchanges if another block's waiting steps must come first. */
static void guard(struct plan *plan, int32_t block, const struct starpu_data_descr *buffers, int32_t count)
{
    for (int32_t other = 0; plan->guarded && other < plan->blocks; other++)
        for (int32_t i = 0; other != block && plan->lanes[other].step_count > 0 && i < count; i++)
            if (conflicts(&plan->lanes[other], buffers[i]))
                flush_lanes(plan);
}

void plan_guard(struct plan *plan)
{
    plan->guarded = true;
}

void plan_fail(struct plan *plan, starcg_status status)
{
    plan->status = plan->status != STARCG_OK ? plan->status : status;
}

starcg_status plan_status(const struct plan *plan)
{
    return plan->status;
}

uint32_t plan_devices(const struct plan *plan, int32_t block)
{
    return plan->lanes[block].worker >= 0 ? worker_device(plan->lanes[block].worker) : running_devices();
}

void plan_add_alone(struct plan *plan, int32_t block, const struct task_spec *spec)
{
    guard(plan, block, spec->buffers, spec->buffer_count);
    flush_lane(plan, &plan->lanes[block]);
    if (plan->status == STARCG_OK)
        submit(plan, &plan->lanes[block], spec);
}

void plan_add(struct plan *plan, int32_t block, const struct step *step)
{
    struct lane *const lane = &plan->lanes[block];
    guard(plan, block, step->buffers, step->buffer_count);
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

void plan_exchange(struct plan *plan)
{
    plan->guarded = false;
    if (plan->blocks > 1)
        flush_lanes(plan);
}

starcg_status plan_flush(struct plan *plan)
{
    flush_lanes(plan);
    starpu_do_schedule();
    return plan->status != STARCG_OK ? plan->status : runtime_check_fault();
}

void plan_upload(const struct plan *plan, int32_t block, starpu_data_handle_t handle)
{
    const int32_t worker = plan->lanes[block].worker;
    if (worker >= 0 && handle != NULL)
        starpu_data_fetch_on_node(handle, starpu_worker_get_memory_node((unsigned)worker), 0);
}

const cpu_set_t *plan_cores(const struct plan *plan, int32_t block)
{
    return CPU_COUNT(&plan->lanes[block].cores) > 0 ? &plan->lanes[block].cores : NULL;
}

void plan_record(struct plan *plan, struct activity *activity)
{
    plan->activity = activity;
}

void plan_set_recurring(struct plan *plan, bool recurring)
{
    plan->recurring = recurring;
}

bool plan_is_calibrating(const struct plan *plan)
{
    return plan->calibrating;
}

bool plan_was_calibrated(const struct plan *plan)
{
    return !plan->lacks_timings;
}

static void drop_batches(struct lane *lane, int64_t above)
{
    if (lane->batch_count > above)
        while (lane->batch_count > 0)
            batch_free(lane->batches[--lane->batch_count]);
}

void plan_wait(struct plan *plan)
{
    starpu_do_schedule(); /* some policies hold tasks back until they are told that no more will come */
    while (plan->unfinished > 0)
        starpu_usleep(20);
    for (int32_t block = 0; block < plan->blocks; block++)
        drop_batches(&plan->lanes[block], KEPT_BATCHES);
}

void plan_forget(struct plan *plan)
{
    plan_wait(plan);
    for (int32_t block = 0; block < plan->blocks; block++) {
        drop_batches(&plan->lanes[block], 0);
        plan->lanes[block].step_count = 0;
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
