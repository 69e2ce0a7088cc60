#include "runtime/batch/task_builder.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "runtime/batch/builder_state.h"
#include "runtime/starpu/runtime.h"

/* Arguments that change from solve to solve make ever new batches; beyond so many, a queue's are dropped. */
enum { KEPT_BATCHES = 48 };

static bool is_distributed(const struct task_builder *builder)
{
    return rank_count(builder->ranks) > 1;
}

starcg_status builder_create(int32_t count, const int32_t *workers, enum latitude latitude, enum batching mode,
                             struct task_builder **builder)
{
    struct block *const blocks = allocate_zeroed(count, sizeof *blocks);
    struct worker_set *const sets = blocks != NULL ? allocate(count, sizeof *sets) : NULL;
    const bool by_owner = policy_kind_of(policy_running()) == POLICY_DEFAULT;
    if ((*builder = sets != NULL ? allocate(1, sizeof **builder) : NULL) == NULL) {
        free(blocks);
        free(sets);
        return STARCG_NO_MEMORY;
    }
    for (int32_t block = 0; block < count; block++)
        blocks[block].worker = workers[block];
    **builder = (struct task_builder){.blocks = blocks,
                                      .sets = sets,
                                      .count = count,
                                      .mode = mode,
                                      .by_owner = by_owner,
                                      .foreseen = !by_owner || environment_count("STARPU_CALIBRATE", 0) > 0,
                                      .turn = NO_TURN,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .all_finished = PTHREAD_COND_INITIALIZER,
                                      .account = account_open(),
                                      .ranks = ranks_self()};
    return make_worker_sets(*builder, latitude);
}

/* Puts all steps so far before all later ones. Within one set a stage does that; between sets, only tasks can. */
static void flush_blocks(struct task_builder *builder)
{
    for (struct worker_set *set = builder->sets; set < builder->sets + builder->set_count; set++)
        (builder_is_whole(builder) ? close_stage : submit_steps)(set);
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
    add_unfinished(builder, -1);
}

void builder_post(struct task_builder *builder, struct message message)
{
    flush_blocks(builder);
    if (builder->vote != POSTING)
        return;
    add_unfinished(builder, 1);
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
    return builder->blocks[block].set->where;
}

void builder_add_alone(struct task_builder *builder, int32_t block, const struct task_spec *spec)
{
    struct block *const own = &builder->blocks[block];
    builder_store_scalings(builder);
    guard(builder, block, spec->buffers, spec->buffer_count);
    submit_steps(own->set);
    submit_alone(own, spec);
}

static void emit_step(void *context, const struct step *step)
{
    struct block *const own = context;
    struct task_builder *const builder = own->set->builder;
    const int32_t block = (int32_t)(own - builder->blocks);
    guard(builder, block, step->buffers, step->buffer_count);
    if (builder->status == STARCG_OK &&
        !step_queue_add(&own->queue, step, (struct step_place){.block = block}, builder->turn))
        builder->status = STARCG_NO_MEMORY;
    if (builder->mode == BATCHING_OFF)
        submit_steps(own->set);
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
    if (scaling != NULL && own->set->builder->mode != BATCHING_OFF)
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
    return builder->mode != BATCHING_OFF && !is_distributed(builder) && builder->set_count == 1;
}

bool builder_repeat(struct task_builder *builder, int64_t rounds, int64_t period, loop_function *at_once)
{
    struct step_list *const list = &next_task_steps(builder->sets)->list;
    if (builder->mode != BATCHING_BUILT_IN || !builder_is_whole(builder))
        return false;
    for (const struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        if (!deferred_same(&block->deferred, &block->deferred_at_flush))
            return false; /* a second round would be rewritten otherwise */
    builder_exchange(builder);
    list->looped = list->count;
    list->rounds = rounds;
    list->period = period;
    list->at_once = at_once;
    return true;
}

starcg_status builder_flush(struct task_builder *builder)
{
    for (struct worker_set *set = builder->sets; set < builder->sets + builder->set_count; set++)
        submit_steps(set);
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
    for (int32_t set = 0; set < builder->set_count; set++)
        builder->counted_bytes += step_queue_traffic(&builder->sets[set].stages);
    return builder->counted_bytes;
}

void builder_record(struct task_builder *builder, struct activity *activity)
{
    const int64_t bus_bytes = account_take_bytes(builder->account);
    const uint32_t rewrites = atomic_exchange(&builder->rewrites, 0);
    account_listen(builder->account, activity_note_transfer, activity != NULL && activity->tracing ? activity : NULL);
    if (builder->activity != NULL) {
        builder->activity->bus_bytes = bus_bytes;
        builder->activity->rewrites = rewrites;
        activity_calibrate(builder->activity);
    }
    builder->activity = activity;
    builder->lacks_timings = builder->lacks_timings && activity == NULL;
}

void builder_set_turn(struct task_builder *builder, int64_t turn)
{
    builder->turn = turn;
}

void builder_end_run(struct task_builder *builder, struct method_run run)
{
    if (builder->activity != NULL)
        activity_note_run(builder->activity, run);
}

bool builder_was_calibrated(const struct task_builder *builder)
{
    return !builder->lacks_timings;
}

void builder_wait(struct task_builder *builder)
{
    starpu_do_schedule(); /* some policies hold tasks back until they are told that no more will come */
    transport_drain(builder->ranks->all);
    pthread_mutex_lock(&builder->lock);
    while (builder->unfinished > 0)
        pthread_cond_wait(&builder->all_finished, &builder->lock);
    pthread_mutex_unlock(&builder->lock);
    for (int32_t block = 0; block < builder->count; block++)
        step_queue_trim(&builder->blocks[block].queue, KEPT_BATCHES);
    for (int32_t set = 0; set < builder->set_count; set++)
        step_queue_trim(&builder->sets[set].stages, KEPT_BATCHES);
}

void builder_forget(struct task_builder *builder)
{
    builder_wait(builder);
    for (int32_t block = 0; block < builder->count; block++)
        step_queue_free(&builder->blocks[block].queue);
    for (int32_t set = 0; set < builder->set_count; set++)
        step_queue_free(&builder->sets[set].stages);
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++)
        block->deferred.count = block->deferred_at_flush.count = 0;
    builder->status = STARCG_OK;
}

void builder_free(struct task_builder *builder)
{
    if (builder == NULL)
        return;
    builder_forget(builder);
    builder_record(builder, NULL);
    if (is_distributed(builder))
        transport_detach(builder->ranks->all);
    for (int32_t set = 0; set < builder->set_count; set++)
        free(builder->sets[set].parallel);
    pthread_mutex_destroy(&builder->lock);
    pthread_cond_destroy(&builder->all_finished);
    free(builder->sets);
    free(builder->blocks);
    free(builder);
}
