#include "krylov/pause.h"

#include "base/error.h"
#include "krylov/operations.h"

static starcg_status read_scalars(struct krylov *k, starpu_data_handle_t handle, struct scalars *copy)
{
    TRY(builder_flush(k->layout.builder));
    memcpy(copy, data_acquire(handle, STARPU_R), (size_t)k->layout.columns * sizeof *copy);
    starpu_data_release(handle);
    return builder_check_fault(k->layout.builder);
}

/* A step, so that the device does not wait for the host. */
static void copy_scalars(struct krylov *k, starpu_data_handle_t from, starpu_data_handle_t to)
{
    builder_exchange(k->layout.builder);
    submit_gather(doubles_at(&k->layout, SCALAR_BLOCK, krylov_scalar_count(k)), &from, 1, to);
    builder_exchange(k->layout.builder);
}

static void square_scratch(struct krylov *k, int32_t slot)
{
    builder_store_scalings(k->layout.builder);
    dot(k, DOT_REAL, k->work[SCRATCH], k->work[SCRATCH], slot);
}

static starcg_status measure_preconditioned(struct krylov *k, struct pause *pause)
{
    double sums[MAX_COLUMNS][SUM_SLOTS];
    for (int32_t column = 0; column < k->layout.columns; column++)
        sums[column][SUM_RESIDUAL] = pause->scalars[column].progress.magnitude;
    TRY(krylov_run_all_columns(k, sums));
    apply(k, k->m, k->r, k->work[SCRATCH]);
    square_scratch(k, 0);
    TRY(krylov_read_sums(k, sums));
    for (int32_t column = 0; column < k->layout.columns; column++)
        pause->norms[column].preconditioned = sqrt(sums[column][0]);
    return STARCG_OK;
}

starcg_status krylov_pause(struct krylov *k, bool with_preconditioned, struct pause *pause)
{
    enum { XX, XP, PP, HELD };
    block_vector p = k->work[DIRECTION];
    double sums[MAX_COLUMNS][SUM_SLOTS];
    copy_scalars(k, k->reduction.scalars, k->snapshots[0]);
    TRY(krylov_run_all_columns(k, NULL));
    dot(k, DOT_REAL, k->x, k->x, XX);
    dot(k, DOT_REAL, k->x, p, XP);
    dot(k, DOT_REAL, p, p, PP);
    if (k->hold_weights != NULL) {
        EACH_BLOCK (k->layout, block)
            submit_scaling(block_target(&k->layout, block), k->reduction.scalars,
                           (struct scaling){k->r[block], k->hold_weights[block], k->work[SCRATCH][block]});
        square_scratch(k, HELD);
    }
    TRY(krylov_read_sums(k, sums));
    TRY(read_scalars(k, k->snapshots[0], pause->scalars));
    for (int32_t column = 0; column < k->layout.columns; column++) {
        const double *const own = sums[column], step = pause->scalars[column].progress.last.alpha;
        pause->norms[column] = (struct paused_norms){sqrt(fmax(own[XX] + step * (2 * own[XP] + step * own[PP]), 0)),
                                                     sqrt(own[PP]), k->hold_weights != NULL ? sqrt(own[HELD]) : 0, NAN};
    }
    return with_preconditioned ? measure_preconditioned(k, pause) : STARCG_OK;
}

void krylov_end_pause(struct krylov *k)
{
    copy_scalars(k, k->snapshots[0], k->reduction.scalars);
}

starcg_status krylov_resume(struct krylov *k, const struct krylov_method *method, const struct pause *pause,
                            const bool *goes_on, struct column_run *runs)
{
    struct scalars *scalars = NULL, resumed[MAX_COLUMNS];
    TRY(krylov_reset_scalars(k, &scalars));
    for (int32_t column = 0; column < k->layout.columns; column++) {
        scalars[column] = pause->scalars[column];
        if (!goes_on[column])
            continue;
        scalars[column].progress.goal = runs[column].goal;
        scalars[column].progress.max_iterations = runs[column].max_iterations;
        set_stop(&scalars[column].progress, runs[column].stop = STOP_NONE, PHASE_RUNNING);
    }
    starpu_data_release(k->reduction.scalars);
    method->resume(k);
    TRY(read_scalars(k, k->reduction.scalars, resumed));
    for (int32_t column = 0; column < k->layout.columns; column++)
        if (goes_on[column])
            history_set_last_beta(runs[column].history, resumed[column].progress.last.beta);
    return STARCG_OK;
}

starcg_status krylov_extend(struct krylov *k, const struct krylov_method *method, const bool *goes_on,
                            struct column_run *runs)
{
    struct pause pause;
    TRY(read_scalars(k, k->reduction.scalars, pause.scalars));
    return krylov_resume(k, method, &pause, goes_on, runs);
}
