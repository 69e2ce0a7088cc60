#include "runtime/batch/step_queue.h"

#include "base/integers.h"
#include "base/memory.h"

bool step_queue_add(struct step_queue *queue, const struct step *step, struct step_place place, int64_t turn)
{
    struct step_list *const list = &queue->list;
    if (step->fuse != NULL && list->count > list->looped && step->fuse(&list->steps[list->count - 1], step))
        return true;
    if (!reserve(&list->steps, &queue->step_capacity, list->count + 1, sizeof *step))
        return false;
    queue->first_turn = list->count == 0 ? turn : queue->first_turn;
    place.turn = queue->first_turn == NO_TURN ? 0 : (int32_t)max64(0, turn - queue->first_turn);
    memcpy(&list->steps[list->count], step, sizeof *step);
    list->steps[list->count++].place = place;
    return true;
}

bool step_queue_conflicts(const struct step_queue *queue, struct starpu_data_descr buffer)
{
    for (int64_t s = 0; s < queue->list.count; s++)
        if (step_uses(&queue->list.steps[s], buffer.handle, buffer.mode & STARPU_W ? STARPU_RW : STARPU_W))
            return true;
    return false;
}

/* A vector that is read twice by one kernel comes from memory once. */
static double step_traffic(const struct step *step)
{
    double bytes = 0;
    for (int32_t i = step->buffer_count - step->streamed; i < step->buffer_count; i++) {
        const struct starpu_data_descr buffer = step->buffers[i];
        bool reads = buffer.mode & STARPU_R;
        for (int32_t j = 0; j < i; j++)
            reads = reads && !(step->buffers[j].handle == buffer.handle && step->buffers[j].mode & STARPU_R);
        bytes += (double)starpu_data_get_size(buffer.handle) * (reads + ((buffer.mode & STARPU_W) != 0));
    }
    return bytes;
}

double step_queue_traffic(const struct step_queue *queue)
{
    double bytes = 0;
    for (int64_t s = 0; s < queue->list.count; s++)
        bytes += step_traffic(&queue->list.steps[s]);
    return bytes;
}

struct batch *step_queue_batch(struct step_queue *queue, struct batch_setting setting)
{
    for (int64_t i = queue->batch_count - 1; i >= 0; i--)
        if (batch_matches(queue->batches[i], &queue->list))
            return queue->batches[i];
    if (!reserve((void *)&queue->batches, &queue->batch_capacity, queue->batch_count + 1, sizeof(struct batch *)))
        return NULL;
    struct batch *const batch = batch_create(&queue->list, setting);
    if (batch != NULL)
        queue->batches[queue->batch_count++] = batch;
    return batch;
}

void step_queue_clear(struct step_queue *queue)
{
    queue->list = (struct step_list){.steps = queue->list.steps};
}

void step_queue_trim(struct step_queue *queue, int64_t batches)
{
    if (queue->batch_count > batches)
        while (queue->batch_count > 0)
            batch_free(queue->batches[--queue->batch_count]);
}

void step_queue_free(struct step_queue *queue)
{
    step_queue_trim(queue, 0);
    free(queue->list.steps);
    free((void *)queue->batches);
    *queue = (struct step_queue){0};
}
