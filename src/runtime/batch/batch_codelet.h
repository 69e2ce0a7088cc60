/* The codelets of batches, one pair for each name, with their performance models. */
#ifndef STARCG_RUNTIME_BATCH_BATCH_CODELET_H
#define STARCG_RUNTIME_BATCH_BATCH_CODELET_H

#include "runtime/batch/step.h"
#include "runtime/sched/forecast.h"

/* A task of either codelet has an argument that begins with this. */
struct batch_task_model {
    size_t bytes; /* that it moves */
    struct forecast forecast;
    /* StarPU times the tasks of the first for its history, and takes the forecast for those of the second. */
    struct starpu_codelet *timed, *foreseen;
};

/* Fills in the rest from the bytes. The name is like "starcg_batch_gather+spmv", with each kind of step once, and the
 * functions are those of `pattern`. Timings are loaded only if it is `scheduled`. False if memory ran out. */
bool find_batch_codelet(const struct step *steps, int64_t count, const struct starpu_codelet *pattern, bool scheduled,
                        struct batch_task_model *task);

#endif
