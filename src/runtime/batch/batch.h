/* A run of steps as one StarPU task. A batch is built once and submitted many times. Its tasks never run at the same
 * time, since each writes what the next one does. */
#ifndef STARCG_RUNTIME_BATCH_BATCH_H
#define STARCG_RUNTIME_BATCH_BATCH_H

#include "runtime/batch/activity.h"
#include "runtime/batch/parallel_task.h"

struct step_list;

enum { SHORT_LOOP = 4 };

/* May queue all rounds of a loop of up to SHORT_LOOP steps on the GPU, given each one's buffers. Says whether it did.
 */
typedef bool loop_function(const struct step_list *list, void *(*buffers)[STEP_BUFFERS]);

/* The first `looped` steps are run `rounds` times, and then the others once. */
struct step_list {
    struct step *steps;
    int64_t count, looped, rounds;
    int64_t period;         /* the turns in a round */
    loop_function *at_once; /* or NULL */
};

/* How many turns of the iteration the steps belong to, if they belong to any. */
int64_t step_list_turns(const struct step_list *list);

/* How a batch will be run. */
struct batch_setting {
    bool foreseen;                  /* it needs a forecast, for the policy or to be calibrated */
    struct parallel_task *parallel; /* that shares the steps out on the cores, or NULL */
    _Atomic uint32_t *rewrites;     /* gets a bit for each rewrite that a task has run with */
};

/* The note of a batch's task begins with this. */
struct batch_note {
    struct event event;        /* the task's function fills in the sample */
    struct activity *activity; /* gets an event for each step, unless it is NULL */
};

struct batch;

/* Copies the steps. NULL if memory ran out. */
struct batch *batch_create(const struct step_list *list, struct batch_setting setting);

bool batch_matches(const struct batch *batch, const struct step_list *list);

/* Unless it is foreseen, a batch of one step runs that step's own codelet. */
struct task_spec batch_task(struct batch *batch);

/* How many steps a task of it runs. */
int64_t batch_step_runs(const struct batch *batch);

/* Whether a foreseen batch's forecast for that kind of worker rests on timings. */
bool batch_is_calibrated(const struct batch *batch, enum worker_kind kind);

/* Only once its tasks have finished. */
void batch_free(struct batch *batch);

#endif
