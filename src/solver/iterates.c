#include "solver/iterates.h"

#include "base/error.h"

starcg_status store_x(struct group *group)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    return store_vectors(&k->layout, k->x, group->type, group->x, group->in_range);
}

static starcg_status make_vector(struct setup *setup, block_vector *vector)
{
    if (*vector == NULL)
        *vector = block_vector_create(&setup->krylov.pool, &setup->krylov.layout);
    return setup->krylov.pool.status;
}

starcg_status copy_x(struct setup *setup, block_vector *vector, block_vector *copy)
{
    TRY(make_vector(setup, vector));
    copy_vector(&setup->krylov.layout, setup->krylov.x, *copy = *vector);
    return STARCG_OK;
}

starcg_status store_iterate(void *context, const struct scalars *scalars)
{
    const struct group *const group = context;
    struct setup *const setup = &group->solver->setup;
    const struct krylov *const k = &setup->krylov;
    const struct coefficient *const owed = group->method->owed;
    block_vector iterate = NULL;
    bool in_range[MAX_COLUMNS];
    TRY(copy_x(setup, &setup->iterate, &iterate));
    for (int32_t i = 0; i < group->count; i++) {
        if (owed != NULL && scalars[i].progress.phase != PHASE_SETTLED)
            add_vector_column(&k->layout, i, coefficient_value(&scalars[i], *owed), k->work[DIRECTION], iterate);
        if (group->correcting[i])
            add_vector_column(&k->layout, i, (starcg_scalar){1, 0}, group->start_x, iterate);
    }
    return store_vectors(&k->layout, iterate, group->type, group->x, in_range);
}

void rewind_column(const struct group *group, int32_t i, block_vector to)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    copy_vector_column(&k->layout, i, to, k->x);
}

starcg_status keep_best_x(struct group *group, int32_t i, bool x_is_zero, double *rr)
{
    struct setup *const setup = &group->solver->setup;
    struct kept_x *const best = &group->best[i];
    const starcg_outcome outcome = group->tests[i].outcome;
    const bool better = !best->known || *rr < best->rr;
    if (group->method->matrices & DEFINITE || group->tests[i].criterion.fixed)
        return STARCG_OK;
    if (group->runs[i].active && better) {
        *best = (struct kept_x){true, x_is_zero, *rr};
        if (x_is_zero)
            return STARCG_OK;
        TRY(make_vector(setup, &setup->best));
        copy_vector_column(&setup->krylov.layout, i, setup->krylov.x, setup->best);
    } else if (!group->runs[i].active && !better && outcome != STARCG_CONVERGED) {
        rewind_column(group, i, best->is_zero ? NULL : setup->best);
        *rr = best->rr;
    }
    return STARCG_OK;
}
