/* Gathers a builder's blocks into worker sets, and submits their tasks. */
#include "base/error.h"
#include "runtime/batch/builder_state.h"
#include "runtime/data/pool.h"
#include "runtime/starpu/environment.h"

struct task_note {
    struct batch_note batch;
    struct task_builder *builder;
};

void add_unfinished(struct task_builder *builder, int32_t change)
{
    pthread_mutex_lock(&builder->lock);
    if ((builder->unfinished += change) == 0)
        pthread_cond_broadcast(&builder->all_finished);
    pthread_mutex_unlock(&builder->lock);
}

/* Runs on the worker that ran the task. */
static void finish_task(void *argument)
{
    const struct task_note *const note = argument;
    if (note->builder->activity != NULL)
        activity_note_task(note->builder->activity, note->batch.event);
    add_unfinished(note->builder, -1);
}

static starcg_status submit(struct worker_set *set, struct owner *owner, const struct task_spec *spec,
                            struct batch_note note)
{
    struct task_builder *const builder = set->builder;
    const struct task_note own = {note, builder};
    for (int32_t i = 0; i < spec->buffer_count; i++)
        data_charge_to(spec->buffers[i].handle, builder->account);
    add_unfinished(builder, 1);
    const starcg_status status = task_submit(spec, (struct task_route){set->where, builder->by_owner ? owner : NULL,
                                                                       finish_task, &own, sizeof own, &builder->fault});
    if (status != STARCG_OK)
        add_unfinished(builder, -1);
    return status;
}

/* A member's task is of the leader's turns. If it cannot be submitted, the others do its share. */
static void recruit(void *context, struct owner *owner, const struct task_spec *spec)
{
    struct worker_set *const set = context;
    const struct batch_note *const leader = current_task_note();
    const struct block *block = set->first;
    while (block->worker != owner->worker)
        block++;
    const struct event event = {
        .block = (int32_t)(block - set->builder->blocks), .turns = leader->event.turns, .is_member = true};
    submit(set, owner, spec, (struct batch_note){.event = event});
}

static struct batch_note note_for(const struct block *block, int64_t first_turn, int64_t turns)
{
    const struct task_builder *const builder = block->set->builder;
    struct batch_note note = {.event.block = (int32_t)(block - builder->blocks)};
    if (builder->activity != NULL && first_turn != NO_TURN)
        note.event.turns = (struct turns){builder->activity->run_count, first_turn, turns};
    return note;
}

static bool is_graphed(const struct task_builder *builder, int64_t turn)
{
    return builder->activity != NULL && builder->activity->tracing && builder->activity->run_count == 0 && turn == 0;
}

static void add_to_graph(struct activity *activity, const char *task, int32_t block, const struct task_spec *step)
{
    if (!task_graph_add(&activity->graph, task, block, step))
        activity->incomplete = true;
}

void submit_alone(struct block *block, const struct task_spec *spec)
{
    struct task_builder *const builder = block->set->builder;
    const struct batch_note note = note_for(block, builder->turn, 1);
    if (is_graphed(builder, builder->turn))
        add_to_graph(builder->activity, codelet_name(spec->codelet), note.event.block, spec);
    if (builder->status == STARCG_OK)
        builder->status = submit(block->set, &block->set->owner, spec, note);
}

static starcg_status submit_batch(struct worker_set *set, struct step_queue *queue)
{
    struct task_builder *const builder = set->builder;
    struct batch *const batch =
        step_queue_batch(queue, (struct batch_setting){builder->foreseen, set->parallel, &builder->rewrites});
    if (batch == NULL)
        return STARCG_NO_MEMORY;
    const struct task_spec spec = batch_task(batch);
    struct batch_note note = note_for(set->first, queue->first_turn, step_list_turns(&queue->list));
    if (builder->activity != NULL && activity_times_operations(builder->activity, batch_step_runs(batch)))
        note.activity = builder->activity;
    for (int64_t s = 0; is_graphed(builder, queue->first_turn) && s < queue->list.count; s++) {
        const struct step *const step = &queue->list.steps[s];
        const struct task_spec own = step_task(step);
        if (step->place.turn == 0)
            add_to_graph(builder->activity, s == 0 ? codelet_name(spec.codelet) : NULL, step->place.block, &own);
    }
    if (queue->first_turn != NO_TURN && !batch_is_calibrated(batch, worker_kind_of(set->first->worker)))
        builder->lacks_timings = true;
    return submit(set, &set->owner, &spec, note);
}

static bool has_stages(const struct worker_set *set)
{
    return set->end - set->first > 1;
}

struct step_queue *next_task_steps(struct worker_set *set)
{
    return has_stages(set) ? &set->stages : &set->first->queue;
}

void close_stage(struct worker_set *set)
{
    const int32_t stage = (int32_t)set->stages.list.count;
    for (struct block *block = set->first; has_stages(set) && block < set->end; block++) {
        for (int64_t s = 0; s < block->queue.list.count && set->builder->status == STARCG_OK; s++) {
            struct step *const step = &block->queue.list.steps[s];
            const struct step_place place = {step->place.block, block->share, stage, 0};
            step->fuse = NULL;
            if (!step_queue_add(&set->stages, step, place, step_queue_turn(&block->queue, step)))
                builder_fail(set->builder, STARCG_NO_MEMORY);
        }
        step_queue_clear(&block->queue);
    }
}

void submit_steps(struct worker_set *set)
{
    struct task_builder *const builder = set->builder;
    struct step_queue *const queue = next_task_steps(set);
    close_stage(set);
    if (builder->counting)
        builder->counted_bytes += step_queue_traffic(queue);
    if (queue->list.count > 0 && builder->status == STARCG_OK)
        builder->status = submit_batch(set, queue);
    step_queue_clear(queue);
}

/* A parallel task's leader submits tasks, which StarPU forbids where that might have to wait. */
static bool may_join(const struct task_builder *builder, enum latitude latitude, int32_t worker, int32_t next)
{
    return builder->mode == BATCHING_BUILT_IN &&
           starpu_worker_get_memory_node((unsigned)worker) == starpu_worker_get_memory_node((unsigned)next) &&
           (worker_device(worker) == STARPU_CUDA ? latitude != LATITUDE_GPU_SWAPS
                                                 : environment_value("STARPU_LIMIT_MAX_SUBMITTED_TASKS") == NULL);
}

/* Each worker's run of blocks is one share. */
static starcg_status make_parallel_task(struct worker_set *set)
{
    for (struct block *block = set->first + 1; block < set->end; block++)
        block->share = block[-1].share + (block->worker != block[-1].worker);
    if (set->end[-1].share == 0)
        return STARCG_OK;
    if ((set->parallel = parallel_task_create(set->end[-1].share + 1, recruit, set)) == NULL)
        return STARCG_NO_MEMORY;
    for (const struct block *block = set->first; block < set->end; block++)
        parallel_task_set_owner(set->parallel, block->share, block->worker);
    return STARCG_OK;
}

/* Several sets keep their owners, near the memory that those touched first. */
starcg_status make_worker_sets(struct task_builder *builder, enum latitude latitude)
{
    builder->gpu_swaps = latitude == LATITUDE_GPU_SWAPS;
    for (struct block *block = builder->blocks; block < builder->blocks + builder->count; block++) {
        if (block == builder->blocks || !may_join(builder, latitude, block[-1].worker, block->worker))
            builder->sets[builder->set_count++] = (struct worker_set){
                .builder = builder,
                .first = block,
                .owner.worker = block->worker,
                .where = latitude == LATITUDE_ANY_WORKER ? running_devices() : worker_device(block->worker)};
        block->set = &builder->sets[builder->set_count - 1];
        block->set->end = block + 1;
    }
    builder->sets->owner.follows_thief = builder->set_count == 1;
    for (struct worker_set *set = builder->sets; set < builder->sets + builder->set_count; set++)
        TRY(make_parallel_task(set));
    return STARCG_OK;
}
