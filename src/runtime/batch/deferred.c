#include "runtime/batch/deferred.h"

static void store(struct deferred_step *deferred, struct step_sink sink)
{
    if (!deferred->stored)
        sink.emit(sink.context, &deferred->step);
    deferred->stored = true;
}

static void forget(struct deferred_steps *deferred, int32_t index)
{
    for (deferred->count--; index < deferred->count; index++)
        deferred->each[index] = deferred->each[index + 1];
}

/* Has the step read w x in place of y, and says whether it could. Without weights, any step can. */
static bool substitute(struct step *step, const struct scaling *scaling)
{
    if (scaling->weights != NULL && (step->absorb == NULL || !step->absorb(step, scaling)))
        return false;
    for (int32_t i = 0; scaling->weights == NULL && i < step->buffer_count; i++)
        if (step->buffers[i].handle == scaling->y)
            step->buffers[i].handle = scaling->x;
    step->rewrites |= 1U << REWRITE_PRECONDITIONER;
    return true;
}

void deferred_resolve(struct deferred_steps *deferred, struct step *step, struct step_sink sink)
{
    for (int32_t i = deferred->count - 1; i >= 0; i--) {
        struct deferred_step *const each = &deferred->each[i];
        const struct scaling scaling = each->scaling;
        const bool reads_y = step_uses(step, scaling.y, STARPU_R), writes_y = step_uses(step, scaling.y, STARPU_W),
                   writes_input = step_uses(step, scaling.x, STARPU_W) || step_uses(step, scaling.weights, STARPU_W);
        if (reads_y ? writes_y || writes_input || !substitute(step, &scaling) : writes_input && !writes_y)
            store(each, sink);
        if (writes_y || writes_input)
            forget(deferred, i);
    }
}

void deferred_add(struct deferred_steps *deferred, const struct step *step, struct scaling scaling,
                  struct step_sink sink)
{
    /* Resolving may have given the step other operands than the scaling names. */
    const bool as_named = step_uses(step, scaling.x, STARPU_R) && scaling.x != scaling.y;
    if (deferred->count == MAX_DEFERRED || !as_named) {
        sink.emit(sink.context, step);
        return;
    }
    struct deferred_step *const added = &deferred->each[deferred->count++];
    added->scaling = scaling;
    added->stored = false;
    memcpy(&added->step, step, sizeof *step);
}

void deferred_discard(struct deferred_steps *deferred, starpu_data_handle_t y)
{
    for (int32_t i = deferred->count - 1; i >= 0; i--)
        if (deferred->each[i].scaling.y == y)
            forget(deferred, i);
}

void deferred_store_all(struct deferred_steps *deferred, struct step_sink sink)
{
    for (int32_t i = 0; i < deferred->count; i++)
        store(&deferred->each[i], sink);
    deferred->count = 0;
}

bool deferred_same(const struct deferred_steps *first, const struct deferred_steps *second)
{
    bool same = first->count == second->count;
    for (int32_t i = 0; same && i < first->count; i++) {
        const struct deferred_step *const a = &first->each[i], *const b = &second->each[i];
        same = a->stored == b->stored && a->scaling.x == b->scaling.x && a->scaling.weights == b->scaling.weights &&
               a->scaling.y == b->scaling.y;
    }
    return same;
}
