#include "runtime/batch/step_queue.h"

#include "base/memory.h"

struct step *step_queue_add(struct step_queue *queue, const struct step *step)
{
    struct step_list *const list = &queue->list;
    if (step->fuse != NULL && list->count > list->looped && step->fuse(&list->steps[list->count - 1], step))
        return &list->steps[list->count - 1];
    if (!reserve(&list->steps, &queue->step_capacity, list->count + 1, sizeof *step))
        return NULL;
    return memcpy(&list->steps[list->count++], step, sizeof *step);
}

bool step_queue_conflicts(const struct step_queue *queue, struct starpu_data_descr buffer)
{
    for (int64_t s = 0; s < queue->list.count; s++) {
        const struct step *const step = &queue->list.steps[s];
        for (int32_t i = 0; i < step->buffer_count; i++)
            if (step->buffers[i].handle == buffer.handle && (step->buffers[i].mode | buffer.mode) & STARPU_W)
                return true;
    }
    return false;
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
}
