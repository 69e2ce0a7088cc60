/* A run of steps as one StarPU task. A batch is built once and submitted many times. Its tasks never run at the same
 * time, since each writes what the next one does. */
#ifndef STARCG_RUNTIME_BATCH_BATCH_H
#define STARCG_RUNTIME_BATCH_BATCH_H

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
    loop_function *at_once; /* or NULL */
};

/* How a batch will be run. */
struct batch_setting {
    bool scheduled; /* a policy places it, and so needs to know how long it takes */
    bool built_in;  /* its steps share nothing but their handles with other tasks, so they may overlap on a GPU */
    struct parallel_task *parallel; /* that shares the steps out, or NULL */
    _Atomic uint32_t *rewrites;     /* gets a bit for each rewrite that a task has run with */
};

struct batch;

/* Copies the steps. NULL if memory ran out. */
struct batch *batch_create(const struct step_list *list, struct batch_setting setting);

bool batch_matches(const struct batch *batch, const struct step_list *list);

/* A pinned batch of one step runs that step's own codelet. Only a `recurring` task may be timed. */
struct task_spec batch_task(struct batch *batch, bool recurring);

/* Whether a scheduled batch's forecast rests on timings. */
bool batch_is_calibrated(const struct batch *batch);

/* Only once its tasks have finished. */
void batch_free(struct batch *batch);

#endif
