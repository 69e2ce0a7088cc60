/* A run of steps on one block, as one StarPU task. A batch is built once and submitted many times. Its tasks never run
 * at the same time, since each writes what the next one does. */
#ifndef STARCG_RUNTIME_BATCH_H
#define STARCG_RUNTIME_BATCH_H

#include "runtime/task.h"

struct batch;

/* NULL if memory ran out. */
struct batch *batch_create(const struct step *steps, int64_t count);

bool batch_matches(const struct batch *batch, const struct step *steps, int64_t count);

/* A batch of one step runs that step's own codelet. */
struct task_spec batch_task(struct batch *batch);

/* Only once its tasks have finished. */
void batch_free(struct batch *batch);

#endif
