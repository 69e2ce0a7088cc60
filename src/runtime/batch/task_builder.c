#include "runtime/batch/task_builder.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch/builder_state.h"
#include "runtime/data/pool.h"
#include "runtime/starpu/runtime.h"

/* Arguments that change from solve to solve make ever new batches; beyond so many, a queue's are dropped. */
enum { KEPT_BATCHES = 48 };

/* A parallel task holds the handles of all its blocks, and StarPU is slow with thousands. */
enum { PARALLEL_TASK_BLOCKS = 256 };

/* The tasks after a join that keep a GPU busy while a core releases the rest. */
enum { UNRELAYED = 2 };

static bool is_distributed(const struct task_builder *builder)
{
    return rank_count(builder->ranks) > 1;
}

/* Runs on the worker that ran the task. */
static void finish_task(void *argument)
{
    const struct block *const block = argument;
    struct task_builder *const builder = block->builder;
    if (builder->activity != NULL)
        activity_note(builder->activity, (int32_t)(block - builder->blocks));
    builder->unfinished--;
}

static starcg_status submit(struct block *block, const struct task_spec *spec, struct task_order order)
{
    struct task_builder *const builder = block->builder;
    for (int32_t i = 0; i < spec->buffer_count; i++)
        data_charge_to(spec->buffers[i].handle, builder->account);
    builder->unfinished++;
    const starcg_status status =
        task_submit(spec, (struct task_route){block->worker, finish_task, block, order, &builder->fault});
    builder->unfinished -= status != STARCG_OK;
    return status;
}

static void recruit(void *context, int32_t member, const struct task_spec *spec)
{
    struct block *block = ((struct task_builder *)context)->blocks;
    while (block->member != member)
        block++;
    submit(block, spec, (struct task_order){0});
}

/* Parallel tasks and relays have workers submit tasks, which StarPU forbids where that might have to wait. */
static bool workers_may_submit(void)
{
    return environment_value("STARPU_LIMIT_MAX_SUBMITTED_TASKS") == NULL;
}

/* The blocks must be pinned, in runs, to cores that share a memory. */
static starcg_status make_parallel_task(struct task_builder *builder)
{
    struct block *const blocks = builder->blocks;
    int32_t members = 0;
    if (builder->mode != BATCHING_BUILT_IN || builder->count == 1 || builder->count > PARALLEL_TASK_BLOCKS ||
        !workers_may_submit())
        return STARCG_OK;
    for (int32_t i = 0; i < builder->count; i++)
        if (builder_devices(builder, i) != STARPU_CPU || blocks[i].worker < 0 ||
            starpu_worker_get_memory_node((unsigned)blocks[i].worker) != STARPU_MAIN_RAM)
            return STARCG_OK;
    for (int32_t i = 0; i < builder->count; i++) {
        members += i == 0 || blocks[i].worker != blocks[i - 1].worker;
        blocks[i].member = members - 1;
    }
    builder->parallel = parallel_task_create(members, recruit, builder);
    return builder->parallel != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

/* The dm family weighs every worker for each task, as soon as that is released. */
static bool policy_places_at_release(void)
{
    return strncmp(runtime_policy(), "dm", 2) == 0;
}

static void note_cores(void *argument)
{
    const struct task_builder *const builder = argument;
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        if (block->worker == starpu_worker_get_id())
            sched_getaffinity(0, sizeof block->cores, &block->cores);
}

starcg_status builder_create(int32_t count, const int32_t *workers, enum batching mode, struct task_builder **builder)
{
    struct block *const blocks = allocate_zeroed(count, sizeof *blocks);
    *builder = blocks != NULL ? allocate_zeroed(1, sizeof **builder) : NULL;
    if (*builder == NULL) {
        free(blocks);
        return STARCG_NO_MEMORY;
    }
    for (int32_t block = 0; block < count; block++)
        blocks[block] = (struct block){.builder = *builder, .worker = workers[block]};
    (*builder)->blocks = blocks;
    (*builder)->count = count;
    (*builder)->mode = mode;
    (*builder)->ranks = ranks_self();
    (*builder)->account = data_open_account();
    (*builder)->relaying = count > 2 * UNRELAYED && workers[0] < 0 && running_devices() == (STARPU_CPU | STARPU_CUDA) &&
                           workers_may_submit() && policy_places_at_release();
    if (count > 1 && workers[0] >= 0 && starpu_cpu_worker_get_count() > 0)
        starpu_execute_on_each_worker_ex(note_cores, *builder, STARPU_CPU, "starcg_locate");
    return make_parallel_task(*builder);
}

static void submit_queue(struct block *block, struct step_queue *queue, struct task_order order)
{
    struct task_builder *const builder = block->builder;
    const struct batch_setting setting = {block->worker < 0, builder->mode == BATCHING_BUILT_IN, builder->parallel,
                                          &builder->rewrites};
    if (builder->counting)
        builder->counted_bytes += step_queue_traffic(queue);
    if (queue->list.count > 0 && builder->status == STARCG_OK) {
        struct batch *const batch = step_queue_batch(queue, setting);
        if (batch != NULL) {
            const struct task_spec spec = batch_task(batch, builder->recurring);
            builder->status = submit(block, &spec, order);
            builder->calibrating =
                builder->calibrating || (spec.codelet->model != NULL && spec.codelet->model->benchmarking);
            builder->lacks_timings = builder->lacks_timings || (builder->recurring && !batch_is_calibrated(batch));
        } else {
            builder->status = STARCG_NO_MEMORY;
        }
    }
    step_queue_clear(queue);
}

/* Makes the blocks' waiting steps the parallel task's next stage. */
static void close_stage(struct task_builder *builder)
{
    const int32_t stage = (int32_t)builder->shared.list.count;
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++) {
        for (int64_t s = 0; s < block->queue.list.count && builder->status == STARCG_OK; s++) {
            struct step *const step = &block->queue.list.steps[s];
            step->fuse = NULL;
            step->stage = stage;
            step->member = block->member;
            builder_fail(builder, step_queue_add(&builder->shared, step) != NULL ? STARCG_OK : STARCG_NO_MEMORY);
        }
        step_queue_clear(&block->queue);
    }
}

/* The worker that ends a task also has the policy place all that it releases, and a GPU would stand still meanwhile.
 * So a join releases only the first blocks' tasks. When one of those starts, a relay on a core releases the others. */
static void submit_blocks(struct task_builder *builder)
{
    const bool relayed = builder->relaying && builder->recurring && builder->blocks[0].queue.list.count > 0 &&
                         builder->blocks[UNRELAYED].queue.list.count > 0;
    struct starpu_task *const relay = relayed ? relay_create() : NULL;
    for (int32_t i = 0; i < builder->count; i++) {
        const int32_t block = relayed ? builder->count - 1 - i : i;
        submit_queue(&builder->blocks[block], &builder->blocks[block].queue,
                     (struct task_order){block >= UNRELAYED ? relay : NULL, block == 0 ? relay : NULL});
    }
    if (relay != NULL && builder->status != STARCG_OK)
        relay_submit(relay);
}

static void flush_blocks(struct task_builder *builder)
{
    if (builder->parallel != NULL)
        close_stage(builder);
    else
        submit_blocks(builder);
}

/* Exchanges if another block's waiting steps must come first. */
static void guard(struct task_builder *builder, int32_t block, const struct starpu_data_descr *buffers, int32_t count)
{
    for (int32_t other = 0; builder->guarded && other < builder->count; other++)
        for (int32_t i = 0; other != block && i < count; i++)
            if (step_queue_conflicts(&builder->blocks[other].queue, buffers[i]))
                flush_blocks(builder);
}

void builder_guard(struct task_builder *builder)
{
    builder_store_scalings(builder);
    builder->guarded = true;
}

starcg_status builder_join(struct task_builder *builder, const starcg_ranks *ranks)
{
    if (rank_count(ranks) == 1)
        return STARCG_OK;
    TRY(ranks_vote(ranks, STARCG_OK));
    TRY(transport_attach(ranks->all));
    builder->ranks = ranks;
    return STARCG_OK;
}

const starcg_ranks *builder_ranks(const struct task_builder *builder)
{
    return builder->ranks;
}

int64_t builder_new_tags(struct task_builder *builder)
{
    return builder->tag_ranges++ << 32;
}

void builder_vote(struct task_builder *builder)
{
    if (builder->vote != UNDECIDED)
        return;
    builder->status = ranks_vote(builder->ranks, builder->status);
    builder->vote = builder->status == STARCG_OK ? POSTING : SILENT;
}

void builder_vote_again(struct task_builder *builder)
{
    builder->vote = builder->vote == POSTING ? UNDECIDED : builder->vote;
    builder_vote(builder);
}

static void finish_message(void *builder)
{
    ((struct task_builder *)builder)->unfinished--;
}

void builder_post(struct task_builder *builder, struct message message)
{
    flush_blocks(builder);
    if (builder->vote != POSTING)
        return;
    builder->unfinished++;
    transport_post(builder->ranks->all, message, finish_message, builder);
}

void builder_fail(struct task_builder *builder, starcg_status status)
{
    builder->status = builder->status != STARCG_OK ? builder->status : status;
}

starcg_status builder_status(const struct task_builder *builder)
{
    return builder->status;
}

int32_t builder_blocks(const struct task_builder *builder)
{
    return builder->count;
}

uint32_t builder_devices(const struct task_builder *builder, int32_t block)
{
    return builder->blocks[block].worker >= 0 ? worker_device(builder->blocks[block].worker) : running_devices();
}

void builder_add_alone(struct task_builder *builder, int32_t block, const struct task_spec *spec)
{
    struct block *const own = &builder->blocks[block];
    builder_store_scalings(builder);
    guard(builder, block, spec->buffers, spec->buffer_count);
    submit_queue(own, &own->queue, (struct task_order){0});
    if (builder->status == STARCG_OK)
        builder->status = submit(own, spec, (struct task_order){0});
}

static void emit_step(void *context, const struct step *step)
{
    struct block *const own = context;
    struct task_builder *const builder = own->builder;
    guard(builder, (int32_t)(own - builder->blocks), step->buffers, step->buffer_count);
    if (builder->status == STARCG_OK && step_queue_add(&own->queue, step) == NULL)
        builder->status = STARCG_NO_MEMORY;
    if (builder->mode == BATCHING_OFF)
        submit_queue(own, &own->queue, (struct task_order){0});
}

/* The scaling is NULL for any other step. */
static void resolve_and_add(struct block *own, const struct step *step, const struct scaling *scaling)
{
    const struct step_sink sink = {emit_step, own};
    struct step resolved;
    if (own->deferred.count > 0) {
        step = memcpy(&resolved, step, sizeof *step);
        deferred_resolve(&own->deferred, &resolved, sink);
    }
    if (scaling != NULL && own->builder->mode != BATCHING_OFF)
        deferred_add(&own->deferred, step, *scaling, sink);
    else
        emit_step(own, step);
}

void builder_add(struct task_builder *builder, int32_t block, const struct step *step)
{
    resolve_and_add(&builder->blocks[block], step, NULL);
}

void builder_add_scaling(struct task_builder *builder, int32_t block, const struct step *step, struct scaling scaling)
{
    resolve_and_add(&builder->blocks[block], step, &scaling);
}

void builder_store_scalings(struct task_builder *builder)
{
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        deferred_store_all(&block->deferred, (struct step_sink){emit_step, block});
}

void builder_discard(struct task_builder *builder, int32_t block, starpu_data_handle_t handle)
{
    deferred_discard(&builder->blocks[block].deferred, handle);
}

void builder_exchange(struct task_builder *builder)
{
    builder->guarded = false;
    if (builder->count > 1 || is_distributed(builder))
        flush_blocks(builder);
}

bool builder_is_whole(const struct task_builder *builder)
{
    return builder->mode != BATCHING_OFF && !is_distributed(builder) &&
           (builder->count == 1 || builder->parallel != NULL);
}

bool builder_repeat(struct task_builder *builder, int64_t rounds, loop_function *at_once)
{
    struct step_list *const list = builder->parallel != NULL ? &builder->shared.list : &builder->blocks->queue.list;
    if (builder->mode != BATCHING_BUILT_IN || !builder_is_whole(builder))
        return false;
    for (const struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        if (!deferred_same(&block->deferred, &block->deferred_at_flush))
            return false; /* a second round would be rewritten otherwise */
    builder_exchange(builder);
    list->looped = list->count;
    list->rounds = rounds;
    list->at_once = at_once;
    return true;
}

starcg_status builder_flush(struct task_builder *builder)
{
    flush_blocks(builder);
    submit_queue(builder->blocks, &builder->shared, (struct task_order){0});
    starpu_do_schedule();
    transport_drain(builder->ranks->all);
    builder->vote = UNDECIDED;
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        if (!deferred_same(&block->deferred, &block->deferred_at_flush))
            block->deferred_at_flush = block->deferred;
    return builder->status != STARCG_OK ? builder->status : builder_check_fault(builder);
}

starcg_status builder_check_fault(const struct task_builder *builder)
{
    return fault_check(&builder->fault);
}

void builder_begin_count(struct task_builder *builder)
{
    builder->counting = true;
    builder->counted_bytes = 0;
}

double builder_end_count(struct task_builder *builder)
{
    builder->counting = false;
    for (int32_t block = 0; block < builder->count; block++)
        builder->counted_bytes += step_queue_traffic(&builder->blocks[block].queue);
    return builder->counted_bytes + step_queue_traffic(&builder->shared);
}

void builder_record(struct task_builder *builder, struct activity *activity)
{
    const int64_t bus_bytes = data_take_bytes(builder->account);
    const uint32_t rewrites = atomic_exchange(&builder->rewrites, 0);
    if (builder->activity != NULL) {
        builder->activity->bus_bytes = bus_bytes;
        builder->activity->rewrites = rewrites;
    }
    builder->activity = activity;
}

void builder_set_recurring(struct task_builder *builder, bool recurring)
{
    builder->recurring = recurring;
}

bool builder_is_calibrating(const struct task_builder *builder)
{
    return builder->calibrating;
}

bool builder_was_calibrated(const struct task_builder *builder)
{
    return !builder->lacks_timings;
}

void builder_wait(struct task_builder *builder)
{
    starpu_do_schedule(); /* some policies hold tasks back until they are told that no more will come */
    transport_drain(builder->ranks->all);
    while (builder->unfinished > 0)
        starpu_usleep(20);
    for (int32_t block = 0; block < builder->count; block++)
        step_queue_trim(&builder->blocks[block].queue, KEPT_BATCHES);
    step_queue_trim(&builder->shared, KEPT_BATCHES);
}

void builder_forget(struct task_builder *builder)
{
    builder_wait(builder);
    for (int32_t block = 0; block <= builder->count; block++) {
        struct step_queue *const queue = block < builder->count ? &builder->blocks[block].queue : &builder->shared;
        step_queue_free(queue);
        *queue = (struct step_queue){0};
    }
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        block->deferred.count = block->deferred_at_flush.count = 0;
    builder->status = STARCG_OK;
}

void builder_free(struct task_builder *builder)
{
    if (builder == NULL)
        return;
    builder_forget(builder);
    if (is_distributed(builder))
        transport_detach(builder->ranks->all);
    staging_area_free(&builder->staging);
    free(builder->parallel);
    free(builder->blocks);
    free(builder);
}
