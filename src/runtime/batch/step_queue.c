#include "runtime/batch/step_queue.h"

#include "base/memory.h"

struct step *lane_add(struct lane *lane, const struct step *step)
{
    struct script *const script = &lane->script;
    if (step->fuse != NULL && script->count > script->looped && step->fuse(&script->steps[script->count - 1], step))
        return &script->steps[script->count - 1];
    if (!reserve(&script->steps, &lane->step_capacity, script->count + 1, sizeof *step))
        return NULL;
    return memcpy(&script->steps[script->count++], step, sizeof *step);
}

bool lane_conflicts(const struct lane *lane, struct starpu_data_descr buffer)
{
    for (int64_t s = 0; s < lane->script.count; s++) {
        const struct step *const step = &lane->script.steps[s];
        for (int32_t i = 0; i < step->buffer_count; i++)
            if (step->buffers[i].handle == buffer.handle && (step->buffers[i].mode | buffer.mode) & STARPU_W)
                return true;
    }
    return false;
}

struct batch *lane_batch(struct lane *lane, struct batch_setting setting)
{
    for (int64_t i = lane->batch_count - 1; i >= 0; i--)
        if (batch_matches(lane->batches[i], &lane->script))
            return lane->batches[i];
    if (!reserve((void *)&lane->batches, &lane->batch_capacity, lane->batch_count + 1, sizeof(struct batch *)))
        return NULL;
    struct batch *const batch = batch_create(&lane->script, setting);
    if (batch != NULL)
        lane->batches[lane->batch_count++] = batch;
    return batch;
}

void lane_clear(struct lane *lane)
{
    lane->script = (struct script){.steps = lane->script.steps};
}

void lane_trim(struct lane *lane, int64_t batches)
{
    if (lane->batch_count > batches)
        while (lane->batch_count > 0)
            batch_free(lane->batches[--lane->batch_count]);
}

void lane_free(struct lane *lane)
{
    lane_trim(lane, 0);
    free(lane->script.steps);
    free((void *)lane->batches);
}
