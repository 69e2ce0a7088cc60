/* Turns steps into tasks. The steps that a block is given between two exchanges become one task; on a team of cores,
 * all steps up to a flush do. */
#ifndef STARCG_RUNTIME_BATCH_TASK_BUILDER_H
#define STARCG_RUNTIME_BATCH_TASK_BUILDER_H

#include <sched.h>

#include "comm/ranks.h"
#include "runtime/batch/activity.h"
#include "runtime/batch/batch.h"
#include "runtime/data/staged_copy.h"

struct plan;

enum plan_mode {
    PLAN_SINGLE_STEPS, /* every step is submitted at once as its own task */
    PLAN_BATCHES,
    PLAN_BUILT_IN, /* batches of starcg's own steps alone, which may be looped, overlapped and run by a team */
};

/* `workers` gives each block's worker, or a negative number to leave it to the scheduler. Free it after a failure too.
 */
starcg_status plan_create(int32_t count, const int32_t *workers, enum plan_mode mode, struct plan **plan);

/* Makes it one of a plan on each rank. Not for PLAN_BUILT_IN. */
starcg_status plan_join(struct plan *plan, const starcg_ranks *ranks);

/* NULL unless it has joined some. */
const starcg_ranks *plan_ranks(const struct plan *plan);

/* The first of 2^32 tags for messages. All ranks must ask in the same order. */
int64_t plan_new_tags(struct plan *plan);

/* All ranks must come here between two flushes if any of them posts. They vote the first time, and then either all of
 * them post all their messages up to the flush, whatever fails meanwhile, or none does. */
void plan_meet(struct plan *plan);

/* Sends or receives a handle, after all steps so far. */
void plan_post(struct plan *plan, struct message message);

/* Adds a step. After a failure, which plan_flush reports, steps are dropped. */
void plan_add(struct plan *plan, int32_t block, const struct step *step);

/* Adds a task that cannot be part of a batch. Not for PLAN_BUILT_IN. */
void plan_add_alone(struct plan *plan, int32_t block, const struct task_spec *spec);

/* The kinds of worker that may run the block's batches, as STARPU_CPU and STARPU_CUDA. */
uint32_t plan_devices(const struct plan *plan, int32_t block);

/* Notes a failure, unless there was one before. */
void plan_fail(struct plan *plan, starcg_status status);
starcg_status plan_status(const struct plan *plan);

/* Until the next plan_exchange, finds out by itself where one is needed, at the price of a search for each step. */
void plan_guard(struct plan *plan);

/* Must come between two steps of different blocks that touch the same handle, unless both only read it. */
void plan_exchange(struct plan *plan);

/* Whether exchanges leave a batch in one piece. */
bool plan_is_whole(const struct plan *plan);

/* Has the steps since the last flush run so many times in all. If it cannot, it says so, and the caller adds them
 * again. */
bool plan_repeat(struct plan *plan, int64_t rounds, loop_function *at_once);

/* Submits all that was added, and gives the first failure of the plan or of a device. */
starcg_status plan_flush(struct plan *plan);

/* Copies a handle to the memory of the block's worker now, if the block has one. */
void plan_upload(const struct plan *plan, int32_t block, starpu_data_handle_t handle);

/* The block's worker, if that is a GPU's; else negative. */
int32_t plan_gpu_worker(const struct plan *plan, int32_t block);

struct ferry *plan_ferry(struct plan *plan);

/* Where the block's worker runs; NULL unless that is a CPU worker and there are several blocks. */
const cpu_set_t *plan_cores(const struct plan *plan, int32_t block);

/* Notes later tasks there, or nowhere for NULL. No task may be running. */
void plan_record(struct plan *plan, struct activity *activity);

/* Whether the batches from now on are those of an iteration. Only these are timed for StarPU's models, since the others
 * are too rare ever to be calibrated. */
void plan_set_recurring(struct plan *plan, bool recurring);

/* Whether StarPU is timing the batches, so that empty runs would spoil its models. */
bool plan_is_calibrating(const struct plan *plan);

/* Whether there were timings for every recurring batch so far. */
bool plan_was_calibrated(const struct plan *plan);

/* Waits for the tasks that were submitted. */
void plan_wait(struct plan *plan);

/* Waits, and drops the batches and any failure: for when their handles are about to go. */
void plan_forget(struct plan *plan);

/* Waits too. NULL is allowed. */
void plan_free(struct plan *plan);

#endif
