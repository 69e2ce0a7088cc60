#include "krylov/krylov.h"

#include "base/error.h"
#include "krylov/operations.h"
#include "linop/stored.h"

int64_t krylov_ring(const struct krylov *k)
{
    return (int64_t)1 << log2_up(k->batch);
}

int64_t krylov_scalar_count(const struct krylov *k)
{
    return (int64_t)(scalars_bytes(k->layout.columns, krylov_ring(k)) / sizeof(double));
}

starcg_status krylov_create(struct krylov *k)
{
    struct pool *const pool = &k->pool;
    block_vector *const vectors[] = {&k->b, &k->x, &k->r, &k->work[DIRECTION], &k->work[PRODUCT]};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = block_vector_create(pool, &k->layout);
    for (size_t i = 0; i < 2; i++)
        k->snapshots[i] = pool_message(pool, krylov_scalar_count(k), sizeof(double));
    if (k->a->stored != NULL)
        k->direction_ghosts = ghost_vector_create(pool, k->a->stored->matrix, k->layout.type, k->layout.columns);
    k->reduction = reduction_create(pool, &k->layout, pool_message(pool, krylov_scalar_count(k), sizeof(double)));
    if (pool->status == STARCG_OK && builder_cores(k->layout.builder, k->layout.partition->blocks - 1) != NULL) {
        clear(k, k->b); /* so that the workers, and not the host, touch them first */
        clear(k, k->x);
    }
    return pool->status != STARCG_OK ? pool->status : builder_flush(k->layout.builder);
}

starcg_status krylov_fit_method(struct krylov *k, const struct krylov_method *method)
{
    for (int32_t i = 0; i < method->vectors; i++)
        if (k->work[i] == NULL)
            k->work[i] = block_vector_create(&k->pool, &k->layout);
    return k->pool.status;
}

void krylov_free(struct krylov *k)
{
    if (k->layout.builder != NULL)
        builder_forget(k->layout.builder);
    pool_free(&k->pool);
    *k = (struct krylov){0};
}

starcg_status krylov_reset_scalars(struct krylov *k, struct scalars **scalars)
{
    TRY(builder_flush(k->layout.builder));
    *scalars = data_acquire(k->reduction.scalars, STARPU_W);
    memset(*scalars, 0, (size_t)krylov_scalar_count(k) * sizeof(double));
    for (int32_t column = 0; column < k->layout.columns; column++)
        (*scalars)[column].progress.ring = krylov_ring(k);
    return STARCG_OK;
}

/* Zeros need no trip to the host. */
starcg_status krylov_run_all_columns(struct krylov *k, double (*sums)[SUM_SLOTS])
{
    struct task_builder *const builder = k->layout.builder;
    struct scalars *scalars = NULL;
    if (sums == NULL) {
        builder_exchange(builder);
        submit_fill(doubles_at(&k->layout, SCALAR_BLOCK, krylov_scalar_count(k)), 0, 0, k->reduction.scalars);
        builder_exchange(builder);
        return builder_status(builder);
    }
    TRY(krylov_reset_scalars(k, &scalars));
    for (int32_t column = 0; column < k->layout.columns; column++)
        scalars[column].progress.magnitude = sums[column][SUM_RESIDUAL];
    starpu_data_release(k->reduction.scalars);
    return STARCG_OK;
}

starcg_status krylov_read_sums(struct krylov *k, double (*sums)[SUM_SLOTS])
{
    scalar_step(k, RUN_store_sums);
    TRY(builder_flush(k->layout.builder));
    const struct scalars *const scalars = data_acquire(k->reduction.scalars, STARPU_R);
    for (int32_t column = 0; column < k->layout.columns; column++)
        memcpy(sums[column], scalars[column].own, sizeof *sums);
    starpu_data_release(k->reduction.scalars);
    return builder_check_fault(k->layout.builder);
}

starcg_status krylov_multiply(struct krylov *k, block_vector v)
{
    linop_apply(k->a, &(struct operands){.in = v, .out = k->work[PRODUCT]});
    return builder_flush(k->layout.builder);
}

starcg_status krylov_measure(struct krylov *k, bool with_x, double (*sums)[SUM_SLOTS])
{
    TRY(krylov_run_all_columns(k, NULL));
    if (with_x)
        linop_apply(k->a, &(struct operands){.in = k->x, .out = k->work[PRODUCT]});
    else
        clear(k, k->work[PRODUCT]);
    copy(k, k->b, k->r);
    update_residual(k, k->r, UNIT, k->work[PRODUCT]);
    return krylov_read_sums(k, sums);
}

starcg_status krylov_square(struct krylov *k, block_vector v, double (*sums)[SUM_SLOTS])
{
    TRY(krylov_run_all_columns(k, NULL));
    dot(k, DOT_REAL, v, v, SUM_RESIDUAL);
    return krylov_read_sums(k, sums);
}

starcg_status krylov_precondition(struct krylov *k)
{
    double sums[MAX_COLUMNS][SUM_SLOTS];
    TRY(krylov_square(k, k->b, sums));
    TRY(krylov_run_all_columns(k, sums));
    apply(k, k->m, k->b, k->work[PRODUCT]);
    builder_store_scalings(k->layout.builder);
    return builder_flush(k->layout.builder);
}
