/* The codelets of batches, one for each name, with their performance models. */
#ifndef STARCG_RUNTIME_BATCH_BATCH_CODELET_H
#define STARCG_RUNTIME_BATCH_BATCH_CODELET_H

#include "runtime/batch/step.h"
#include "runtime/sched/forecast.h"

/* The argument of a task whose model is `foreseen_model` begins with this. A policy reads it from any thread. */
struct foreseen {
    _Atomic double microseconds[WORKER_KINDS];
};

extern struct starpu_perfmodel foreseen_model;

enum { BATCH_NAME_BYTES = 160 };

/* StarPU keeps pointers to these, and may outlive starcg's use of it, so they are never freed. */
struct batch_codelet {
    struct starpu_codelet codelet;
    struct forecast_model timings;
    struct batch_codelet *next;
    char name[BATCH_NAME_BYTES];
};

/* The name is like "starcg_batch_gather+spmv", with each kind of step once, and the functions are those of `pattern`.
 * NULL if memory ran out. */
struct batch_codelet *find_batch_codelet(const struct step *steps, int64_t count, const struct starpu_codelet *pattern);

#endif
