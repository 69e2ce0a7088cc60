#include "runtime/batch/task_builder.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch/step_queue.h"
#include "runtime/starpu/runtime.h"

/* Arguments that change from solve to solve make ever new batches; beyond so many, a lane's are dropped. */
enum { KEPT_BATCHES = 48 };

/* A team's task holds the handles of all its blocks, and StarPU is slow with thousands. */
enum { TEAM_BLOCKS = 256 };

/* The tasks after a join that keep a GPU busy while a core releases the rest. */
enum { UNRELAYED = 2 };

struct block {
    struct plan *plan;
    int32_t worker, member;
    cpu_set_t cores;
    struct lane lane;
};

struct plan {
    struct block *blocks;
    int32_t count;
    enum plan_mode mode;
    bool relaying, guarded, recurring, calibrating, lacks_timings;
    starcg_status status;
    _Atomic int64_t unfinished;
    struct activity *activity;
    struct ferry ferry;

    const starcg_ranks *ranks; /* or NULL */
    int64_t tag_ranges;
    enum { UNMET, POSTING, SILENT } meeting; /* since the last flush */

    struct team *team;  /* or NULL */
    struct lane shared; /* the team's steps */
};

/* Runs on the worker that ran the task. */
static void finish_task(void *argument)
{
    const struct block *const block = argument;
    struct plan *const plan = block->plan;
    if (plan->activity != NULL)
        activity_note(plan->activity, (int32_t)(block - plan->blocks));
    plan->unfinished--;
}

static starcg_status submit(struct block *block, const struct task_spec *spec, struct task_order order)
{
    block->plan->unfinished++;
    const starcg_status status = task_submit(spec, (struct task_route){block->worker, finish_task, block, order});
    block->plan->unfinished -= status != STARCG_OK;
    return status;
}

static void recruit(void *context, int32_t member, const struct task_spec *spec)
{
    struct block *block = ((struct plan *)context)->blocks;
    while (block->member != member)
        block++;
    submit(block, spec, (struct task_order){0});
}

/* Teams and relays have workers submit tasks, which StarPU forbids where that might have to wait. */
static bool workers_may_submit(void)
{
    return environment_value("STARPU_LIMIT_MAX_SUBMITTED_TASKS") == NULL;
}

/* The blocks must be pinned, in runs, to cores that share a memory. */
static starcg_status form_team(struct plan *plan)
{
    struct block *const blocks = plan->blocks;
    int32_t members = 0;
    if (plan->mode != PLAN_BUILT_IN || plan->count == 1 || plan->count > TEAM_BLOCKS || !workers_may_submit())
        return STARCG_OK;
    for (int32_t i = 0; i < plan->count; i++)
        if (plan_devices(plan, i) != STARPU_CPU || blocks[i].worker < 0 ||
            starpu_worker_get_memory_node((unsigned)blocks[i].worker) != STARPU_MAIN_RAM)
            return STARCG_OK;
    for (int32_t i = 0; i < plan->count; i++) {
        members += i == 0 || blocks[i].worker != blocks[i - 1].worker;
        blocks[i].member = members - 1;
    }
    plan->team = team_create(members, recruit, plan);
    return plan->team != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

/* The dm family weighs every worker for each task, as soon as that is released. */
static bool policy_places_at_release(void)
{
    return strncmp(runtime_policy(), "dm", 2) == 0;
}

static void note_cores(void *argument)
{
    const struct plan *const plan = argument;
    for (struct block *block = plan->blocks; block < plan->blocks + plan->count; block++)
        if (block->worker == starpu_worker_get_id())
            sched_getaffinity(0, sizeof block->cores, &block->cores);
}

starcg_status plan_create(int32_t count, const int32_t *workers, enum plan_mode mode, struct plan **plan)
{
    struct block *const blocks = allocate_zeroed(count, sizeof *blocks);
    *plan = blocks != NULL ? allocate_zeroed(1, sizeof **plan) : NULL;
    if (*plan == NULL) {
        free(blocks);
        return STARCG_NO_MEMORY;
    }
    for (int32_t block = 0; block < count; block++)
        blocks[block] = (struct block){.plan = *plan, .worker = workers[block]};
    (*plan)->blocks = blocks;
    (*plan)->count = count;
    (*plan)->mode = mode;
    (*plan)->relaying = count > 2 * UNRELAYED && workers[0] < 0 && running_devices() == (STARPU_CPU | STARPU_CUDA) &&
                        workers_may_submit() && policy_places_at_release();
    if (count > 1 && workers[0] >= 0 && starpu_cpu_worker_get_count() > 0)
        starpu_execute_on_each_worker_ex(note_cores, *plan, STARPU_CPU, "starcg_locate");
    return form_team(*plan);
}

static void submit_lane(struct block *block, struct lane *lane, struct task_order order)
{
    struct plan *const plan = block->plan;
    const struct batch_setting setting = {block->worker < 0, plan->mode == PLAN_BUILT_IN, plan->team};
    if (lane->script.count > 0 && plan->status == STARCG_OK) {
        struct batch *const batch = lane_batch(lane, setting);
        if (batch != NULL) {
            const struct task_spec spec = batch_task(batch, plan->recurring);
            plan->status = submit(block, &spec, order);
            plan->calibrating = plan->calibrating || (spec.codelet->model != NULL && spec.codelet->model->benchmarking);
            plan->lacks_timings = plan->lacks_timings || (plan->recurring && !batch_is_calibrated(batch));
        } else {
            plan->status = STARCG_NO_MEMORY;
        }
    }
    lane_clear(lane);
}

/* Makes the blocks' waiting steps the team's next stage. */
static void close_stage(struct plan *plan)
{
    const int32_t stage = (int32_t)plan->shared.script.count;
    for (struct block *block = plan->blocks; block < plan->blocks + plan->count; block++) {
        for (int64_t s = 0; s < block->lane.script.count && plan->status == STARCG_OK; s++) {
            struct step *const step = &block->lane.script.steps[s];
            step->fuse = NULL;
            step->stage = stage;
            step->member = block->member;
            plan_fail(plan, lane_add(&plan->shared, step) != NULL ? STARCG_OK : STARCG_NO_MEMORY);
        }
        lane_clear(&block->lane);
    }
}

/* The worker that ends a task also has the policy place all that it releases, and a GPU would stand still meanwhile.
 * So a join releases only the first blocks' tasks. When one of those starts, a relay on a core releases the others. */
static void submit_blocks(struct plan *plan)
{
    const bool relayed = plan->relaying && plan->recurring && plan->blocks[0].lane.script.count > 0 &&
                         plan->blocks[UNRELAYED].lane.script.count > 0;
    struct starpu_task *const relay = relayed ? relay_create() : NULL;
    for (int32_t i = 0; i < plan->count; i++) {
        const int32_t block = relayed ? plan->count - 1 - i : i;
        submit_lane(&plan->blocks[block], &plan->blocks[block].lane,
                    (struct task_order){block >= UNRELAYED ? relay : NULL, block == 0 ? relay : NULL});
    }
    if (relay != NULL && plan->status != STARCG_OK)
        relay_submit(relay);
}

static void flush_blocks(struct plan *plan)
{
    if (plan->team != NULL)
        close_stage(plan);
    else
        submit_blocks(plan);
}

/* Exchanges if another block's waiting steps must come first. */
static void guard(struct plan *plan, int32_t block, const struct starpu_data_descr *buffers, int32_t count)
{
    for (int32_t other = 0; plan->guarded && other < plan->count; other++)
        for (int32_t i = 0; other != block && i < count; i++)
            if (lane_conflicts(&plan->blocks[other].lane, buffers[i]))
                flush_blocks(plan);
}

void plan_guard(struct plan *plan)
{
    plan->guarded = true;
}

starcg_status plan_join(struct plan *plan, const starcg_ranks *ranks)
{
    TRY(ranks_vote(ranks, STARCG_OK));
    TRY(transport_attach(ranks->all));
    plan->ranks = ranks;
    return STARCG_OK;
}

const starcg_ranks *plan_ranks(const struct plan *plan)
{
    return plan->ranks;
}

int64_t plan_new_tags(struct plan *plan)
{
    return plan->tag_ranges++ << 32;
}

void plan_meet(struct plan *plan)
{
    if (plan->ranks == NULL || plan->meeting != UNMET)
        return;
    plan->status = ranks_vote(plan->ranks, plan->status);
    plan->meeting = plan->status == STARCG_OK ? POSTING : SILENT;
}

static void finish_message(void *plan)
{
    ((struct plan *)plan)->unfinished--;
}

void plan_post(struct plan *plan, struct message message)
{
    flush_blocks(plan);
    if (plan->meeting != POSTING)
        return;
    plan->unfinished++;
    transport_post(plan->ranks->all, message, finish_message, plan);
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
    return plan->blocks[block].worker >= 0 ? worker_device(plan->blocks[block].worker) : running_devices();
}

void plan_add_alone(struct plan *plan, int32_t block, const struct task_spec *spec)
{
    struct block *const own = &plan->blocks[block];
    guard(plan, block, spec->buffers, spec->buffer_count);
    submit_lane(own, &own->lane, (struct task_order){0});
    if (plan->status == STARCG_OK)
        plan->status = submit(own, spec, (struct task_order){0});
}

void plan_add(struct plan *plan, int32_t block, const struct step *step)
{
    struct block *const own = &plan->blocks[block];
    guard(plan, block, step->buffers, step->buffer_count);
    if (plan->status == STARCG_OK && lane_add(&own->lane, step) == NULL)
        plan->status = STARCG_NO_MEMORY;
    if (plan->mode == PLAN_SINGLE_STEPS)
        submit_lane(own, &own->lane, (struct task_order){0});
}

void plan_exchange(struct plan *plan)
{
    plan->guarded = false;
    if (plan->count > 1 || plan->ranks != NULL)
        flush_blocks(plan);
}

bool plan_is_whole(const struct plan *plan)
{
    return plan->mode != PLAN_SINGLE_STEPS && plan->ranks == NULL && (plan->count == 1 || plan->team != NULL);
}

bool plan_repeat(struct plan *plan, int64_t rounds, loop_function *at_once)
{
    struct script *const script = plan->team != NULL ? &plan->shared.script : &plan->blocks->lane.script;
    if (plan->mode != PLAN_BUILT_IN || !plan_is_whole(plan))
        return false;
    plan_exchange(plan);
    script->looped = script->count;
    script->rounds = rounds;
    script->at_once = at_once;
    return true;
}

starcg_status plan_flush(struct plan *plan)
{
    flush_blocks(plan);
    submit_lane(plan->blocks, &plan->shared, (struct task_order){0});
    starpu_do_schedule();
    plan->meeting = UNMET;
    return plan->status != STARCG_OK ? plan->status : runtime_check_fault();
}

void plan_upload(const struct plan *plan, int32_t block, starpu_data_handle_t handle)
{
    const int32_t worker = plan->blocks[block].worker;
    if (worker >= 0 && handle != NULL)
        starpu_data_fetch_on_node(handle, starpu_worker_get_memory_node((unsigned)worker), 0);
}

int32_t plan_gpu_worker(const struct plan *plan, int32_t block)
{
    return plan_devices(plan, block) == STARPU_CUDA ? plan->blocks[block].worker : -1;
}

struct ferry *plan_ferry(struct plan *plan)
{
    return &plan->ferry;
}

const cpu_set_t *plan_cores(const struct plan *plan, int32_t block)
{
    return CPU_COUNT(&plan->blocks[block].cores) > 0 ? &plan->blocks[block].cores : NULL;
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

void plan_wait(struct plan *plan)
{
    starpu_do_schedule(); /* some policies hold tasks back until they are told that no more will come */
    while (plan->unfinished > 0)
        starpu_usleep(20);
    for (int32_t block = 0; block < plan->count; block++)
        lane_trim(&plan->blocks[block].lane, KEPT_BATCHES);
    lane_trim(&plan->shared, KEPT_BATCHES);
}

void plan_forget(struct plan *plan)
{
    plan_wait(plan);
    for (int32_t block = 0; block <= plan->count; block++) {
        struct lane *const lane = block < plan->count ? &plan->blocks[block].lane : &plan->shared;
        lane_free(lane);
        *lane = (struct lane){0};
    }
    plan->status = STARCG_OK;
}

void plan_free(struct plan *plan)
{
    if (plan == NULL)
        return;
    plan_forget(plan);
    if (plan->ranks != NULL)
        transport_detach();
    ferry_free(&plan->ferry);
    free(plan->team);
    free(plan->blocks);
    free(plan);
}
