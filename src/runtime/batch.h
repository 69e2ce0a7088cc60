/* A run of steps on one block, as one StarPU task. A batch is built once and submitted many times. Its tasks never run
 * at the same time, since each writes what the next one does. */
#ifndef STARCG_RUNTIME_BATCH_H
#define STARCG_RUNTIME_BATCH_H

#include "runtime/task.h"

struct batch;

/* NULL if memory ran out. It is `scheduled` if a policy will place it, and so needs to know how long it takes. */
struct batch *batch_create(const struct step *steps, int64_t count, bool scheduled);

bool batch_matches(const struct batch *batch, const struct step *steps, int64_t count);

/* A pinned batch of one step runs that step's own codelet. Only a `recurring` task may be timed. */
struct task_spec batch_task(struct batch *batch, bool recurring);

/* Whether a scheduled batch's forecast rests on timings. */
bool batch_is_calibrated(const struct batch *batch);

/* Only once its tasks have finished. */
void batch_free(struct batch *batch);

#endif
