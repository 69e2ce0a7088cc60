#include "krylov/operations.h"

#include "linop/stored.h"

void clear(struct krylov *k, block_vector v)
{
    clear_vector(&k->layout, v);
}

void copy(struct krylov *k, block_vector from, block_vector to)
{
    copy_vector(&k->layout, from, to);
}

void discard(struct krylov *k, block_vector v)
{
    EACH_BLOCK (k->layout, block)
        builder_discard(k->layout.builder, block, v[block]);
}

static struct partial_sums take_slots(struct krylov *k, int32_t first, int32_t second, int32_t third)
{
    return reduction_take_slots(&k->reduction, &k->layout, (struct sum_slots){{first, second, third}});
}

static struct operands operands_of(struct krylov *k, const struct linop *op, block_vector in, block_vector out)
{
    const bool ghosted = op == k->a && in == k->work[DIRECTION] && k->direction_is_ghosted;
    k->direction_is_ghosted = k->direction_is_ghosted && !ghosted;
    return (struct operands){
        .in = in, .out = out, .scalars = k->reduction.scalars, .ghosts = ghosted ? k->direction_ghosts : NULL};
}

void apply(struct krylov *k, struct linop *op, block_vector in, block_vector out)
{
    const struct operands operands = operands_of(k, op, in, out);
    linop_apply(op, &operands);
}

void apply_and_dot(struct krylov *k, struct linop *op, block_vector in, block_vector out, int32_t slot)
{
    struct operands operands = operands_of(k, op, in, out);
    if (op->stored != NULL)
        operands.sums = take_slots(k, slot, NO_SLOT, NO_SLOT);
    linop_apply(op, &operands);
    if (op->stored == NULL)
        dot(k, DOT_REAL, in, out, slot);
}

void dot(struct krylov *k, enum dot_kind kind, block_vector x, block_vector y, int32_t slot)
{
    const struct partial_sums sums = take_slots(k, slot, kind == DOT_REAL ? NO_SLOT : slot + 1, NO_SLOT);
    EACH_BLOCK (k->layout, block)
        submit_dot(block_target(&k->layout, block), kind == DOT_BILINEAR, x[block], y[block], sums_of(sums, block));
}

void scale_and_update_residual(struct krylov *k, struct coefficient keep, block_vector r, struct coefficient alpha,
                               block_vector q)
{
    const struct partial_sums sums =
        take_slots(k, SUM_RESIDUAL, NO_SLOT, k->inverse_diagonal != NULL ? SUM_SCALED : NO_SLOT);
    EACH_BLOCK (k->layout, block)
        submit_update_residual(block_target(&k->layout, block), keep, r[block], alpha, q[block],
                               block_of(k->inverse_diagonal, block), sums_of(sums, block));
}

void update_residual(struct krylov *k, block_vector r, struct coefficient alpha, block_vector q)
{
    scale_and_update_residual(k, UNIT, r, alpha, q);
}

void linear_combination(struct krylov *k, block_vector y, const struct vector_term terms[MAX_TERMS])
{
    EACH_BLOCK (k->layout, block) {
        struct term own[MAX_TERMS];
        int32_t count = 0;
        for (; count < MAX_TERMS && terms[count].vector != NULL; count++)
            own[count] = (struct term){terms[count].factor, terms[count].vector[block]};
        submit_lincomb(block_target(&k->layout, block), k->reduction.scalars, own, count, y[block]);
    }
}

void exchange(struct krylov *k, block_vector z)
{
    const struct stored_operator *const a = k->a->stored;
    if (a == NULL)
        return;
    export_boundaries(&k->layout, a->matrix, a->halos, z);
    k->exchanged = z;
}

void clear_direction(struct krylov *k)
{
    clear(k, k->work[DIRECTION]);
    for (int32_t block = 0; k->a->stored != NULL && block < k->layout.partition->blocks; block++)
        submit_fill(ghost_target(&k->layout, k->a->stored->matrix, block), 0, 0, k->direction_ghosts[block]);
}

static void update_ghosts(struct krylov *k, struct coefficient beta)
{
    const struct stored_operator *const a = k->a->stored;
    import_boundaries(&k->layout, a->matrix, a->halos);
    EACH_BLOCK (k->layout, block)
        submit_update_direction(ghost_target(&k->layout, a->matrix, block),
                                (struct direction_update){beta, beta, false, k->reduction.scalars,
                                                          a->halos->ghosts[block], NULL, k->direction_ghosts[block]});
    k->exchanged = NULL;
    k->direction_is_ghosted = true;
}

static void update_own_rows(struct krylov *k, struct direction_update update, block_vector x, block_vector p,
                            block_vector z)
{
    update.scalars = k->reduction.scalars;
    EACH_BLOCK (k->layout, block) {
        update.z = z[block];
        update.x = block_of(x, block);
        update.p = p[block];
        submit_update_direction(block_target(&k->layout, block), update);
    }
    discard(k, z);
}

/* Between ranks, the boundaries are still travelling while the own rows are updated. Within one, the ghosts come first,
 * which keeps that update in the product's task. */
void update_direction(struct krylov *k, block_vector x, struct coefficient step, block_vector p, block_vector z,
                      struct coefficient beta)
{
    const bool with_ghosts = k->exchanged == z && p == k->work[DIRECTION];
    const bool overlapped = rank_count(builder_ranks(k->layout.builder)) > 1;
    if (with_ghosts && !overlapped)
        update_ghosts(k, beta);
    update_own_rows(k, (struct direction_update){.step = step, .beta = beta}, x, p, z);
    if (with_ghosts && overlapped)
        update_ghosts(k, beta);
}

void take_last_step(struct krylov *k, struct coefficient step, block_vector z)
{
    update_own_rows(k, (struct direction_update){.step = step, .beta = step, .last = true}, k->x, k->work[DIRECTION],
                    z);
    k->exchanged = NULL;
}

void scalar_step_later(struct krylov *k, enum recurrence recurrence)
{
    int32_t shift = 0;
    while (k->pending >> shift != 0)
        shift += RECURRENCE_BITS;
    k->pending |= (recurrence_list)recurrence << shift;
}

void scalar_step(struct krylov *k, enum recurrence recurrence)
{
    scalar_step_later(k, recurrence);
    reduce(&k->reduction, &k->layout, k->pending);
    k->pending = 0;
}

void scalar_step_before(struct krylov *k, const struct linop *op, enum recurrence recurrence)
{
    (op->facts.pointwise ? scalar_step_later : scalar_step)(k, recurrence);
}
