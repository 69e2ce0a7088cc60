/* Turns steps into tasks. The steps that a worker set is given between two exchanges become one task; where all blocks
 * are in one set, all steps up to a flush do. */
#ifndef STARCG_RUNTIME_BATCH_TASK_BUILDER_H
#define STARCG_RUNTIME_BATCH_TASK_BUILDER_H

#include <sched.h>

#include "comm/ranks.h"
#include "runtime/batch/step_queue.h"
#include "runtime/sched/placement.h"

struct task_builder;

enum batching {
    BATCHING_OFF,      /* every step is submitted at once as its own task */
    BATCHING_BY_BLOCK, /* each block is a worker set of its own */
    BATCHING_BUILT_IN, /* of starcg's own steps alone: the blocks in one memory are one set, and batches may be looped
                        */
};

/* `workers` gives each block's owner. Free it after a failure too. */
starcg_status builder_create(int32_t count, const int32_t *workers, enum latitude latitude, enum batching mode,
                             struct task_builder **builder);

/* Makes it one of a set of builders, one on each rank. Not for BATCHING_BUILT_IN. */
starcg_status builder_join(struct task_builder *builder, const starcg_ranks *ranks);

/* Those that it has joined; else a rank that is alone. */
const starcg_ranks *builder_ranks(const struct task_builder *builder);

/* The first of 2^32 tags for messages. All ranks must ask in the same order. */
int64_t builder_new_tags(struct task_builder *builder);

/* All ranks must come here between two flushes if any of them posts. They vote the first time, and then either all of
 * them post all their messages up to the flush, whatever fails meanwhile, or none does. */
void builder_vote(struct task_builder *builder);

/* Votes even if they have, unless they then agreed to post nothing. */
void builder_vote_again(struct task_builder *builder);

/* Sends or receives a handle, after all steps so far. */
void builder_post(struct task_builder *builder, struct message message);

/* Adds a step. After a failure, which builder_flush reports, steps are dropped. */
void builder_add(struct task_builder *builder, int32_t block, const struct step *step);

/* Adds a step that computes the scaling. It is held back, and dropped if no later step needs y in memory (deferred.h).
 * Only steps may read y, and not the host, until builder_store_scalings. */
void builder_add_scaling(struct task_builder *builder, int32_t block, const struct step *step, struct scaling scaling);
void builder_store_scalings(struct task_builder *builder);

/* Says that the handle will not be read again before it is written. */
void builder_discard(struct task_builder *builder, int32_t block, starpu_data_handle_t handle);

/* Adds a task that cannot be part of a batch. Not for BATCHING_BUILT_IN. */
void builder_add_alone(struct task_builder *builder, int32_t block, const struct task_spec *spec);

int32_t builder_blocks(const struct task_builder *builder);

/* The kinds of worker that may run the block's batches, as STARPU_CPU and STARPU_CUDA. */
uint32_t builder_devices(const struct task_builder *builder, int32_t block);

/* Notes a failure, unless there was one before. */
void builder_fail(struct task_builder *builder, starcg_status status);
starcg_status builder_status(const struct task_builder *builder);

/* Until the next builder_exchange, finds out by itself where one is needed, at the price of a search for each step. The
 * steps may then use any block's handles, so all scalings that were held back are added first. */
void builder_guard(struct task_builder *builder);

/* Must come between two steps of different blocks that touch the same handle, unless both only read it. */
void builder_exchange(struct task_builder *builder);

/* Whether exchanges leave a batch in one piece. */
bool builder_is_whole(const struct task_builder *builder);

/* Has the steps since the last flush, which span `period` turns, run so many times in all, by `at_once` where that
 * takes them. If it cannot, it says so, and the caller adds them again. */
bool builder_repeat(struct task_builder *builder, int64_t rounds, int64_t period, loop_function *at_once);

/* Submits all that was added, and gives the first failure of the builder or of a device. */
starcg_status builder_flush(struct task_builder *builder);

/* The failure of a device in one of its tasks, if there was one. */
starcg_status builder_check_fault(const struct task_builder *builder);

/* Counts the bytes that the steps between these two stream through memory. The first must follow a flush. */
void builder_begin_count(struct task_builder *builder);
double builder_end_count(struct task_builder *builder);

/* Counts a copy across the bus that StarPU did not make. */
void builder_note_transfer(const struct task_builder *builder, struct transfer transfer);

/* Copies a handle to the memory of the block's owner now. */
void builder_upload(const struct task_builder *builder, int32_t block, starpu_data_handle_t handle);

/* The block's worker, if that is a GPU's with room for all its blocks; else negative. */
int32_t builder_gpu_worker(const struct task_builder *builder, int32_t block);

/* Where the block's worker runs; NULL unless that is a CPU worker and there are several blocks. */
const cpu_set_t *builder_cores(const struct task_builder *builder, int32_t block);

/* Notes later tasks there, or nowhere for NULL, which also completes the record before. No task may be running. */
void builder_record(struct task_builder *builder, struct activity *activity);

/* Says which turn of the method the steps from now on belong to, or NO_TURN. */
void builder_set_turn(struct task_builder *builder, int64_t turn);

/* Says which of the turns since the last call were iterations. Only those are timed for the models. */
void builder_end_run(struct task_builder *builder, struct method_run run);

/* Whether there were timings for every batch of the iteration, in the last record. */
bool builder_was_calibrated(const struct task_builder *builder);

/* Waits for the tasks that were submitted. */
void builder_wait(struct task_builder *builder);

/* Waits, and drops the batches and any failure: for when their handles are about to go. */
void builder_forget(struct task_builder *builder);

/* Waits too. NULL is allowed. */
void builder_free(struct task_builder *builder);

#endif
