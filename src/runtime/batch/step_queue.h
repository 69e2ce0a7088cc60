/* Steps that are not yet submitted, and the batches that such steps have made before. */
#ifndef STARCG_RUNTIME_BATCH_STEP_QUEUE_H
#define STARCG_RUNTIME_BATCH_STEP_QUEUE_H

#include "runtime/batch/batch.h"

/* It starts zeroed. */
struct lane {
    struct script script;
    int64_t step_capacity;
    struct batch **batches;
    int64_t batch_count, batch_capacity;
};

/* Appends a copy of the step, or fuses it into the last. NULL if memory ran out. */
struct step *lane_add(struct lane *lane, const struct step *step);

/* Whether a waiting step must come before one that uses the buffer. */
bool lane_conflicts(const struct lane *lane, struct starpu_data_descr buffer);

/* The batch of the waiting steps. NULL if memory ran out. */
struct batch *lane_batch(struct lane *lane, struct batch_setting setting);

void lane_clear(struct lane *lane);

/* Frees the batches if there are more than so many. None may be running, here and below. */
void lane_trim(struct lane *lane, int64_t batches);

void lane_free(struct lane *lane);

#endif
