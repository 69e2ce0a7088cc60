/* Steps that are not yet submitted, and a cache of the batches that earlier steps became. */
#ifndef STARCG_RUNTIME_BATCH_STEP_QUEUE_H
#define STARCG_RUNTIME_BATCH_STEP_QUEUE_H

#include "runtime/batch/batch.h"

/* The turn of a step that is no part of the iteration. */
enum { NO_TURN = -1 };

/* It starts zeroed. */
struct step_queue {
    struct step_list list;
    int64_t step_capacity;
    int64_t first_turn; /* of the waiting steps, or NO_TURN */
    struct batch **batches;
    int64_t batch_count, batch_capacity;
};

/* Appends a copy of the step, in that place and turn, or fuses it into the last. False if memory ran out. */
bool step_queue_add(struct step_queue *queue, const struct step *step, struct step_place place, int64_t turn);

/* The turn of one of the waiting steps. */
static inline int64_t step_queue_turn(const struct step_queue *queue, const struct step *step)
{
    return queue->first_turn == NO_TURN ? NO_TURN : queue->first_turn + step->place.turn;
}

/* Whether a waiting step must come before one that uses the buffer. */
bool step_queue_conflicts(const struct step_queue *queue, struct starpu_data_descr buffer);

/* The bytes that the waiting steps stream through memory. */
double step_queue_traffic(const struct step_queue *queue);

/* The batch of the waiting steps. NULL if memory ran out. */
struct batch *step_queue_batch(struct step_queue *queue, struct batch_setting setting);

void step_queue_clear(struct step_queue *queue);

/* Frees the batches if there are more than so many. None may be running, here and below. */
void step_queue_trim(struct step_queue *queue, int64_t batches);

void step_queue_free(struct step_queue *queue);

#endif
