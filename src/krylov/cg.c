#include "krylov/cg.h"

#include <math.h>

#include "base/error.h"
#include "krylov/iteration.h"
#include "runtime/starpu/runtime.h"

starcg_status cg_multiply(const struct cg *cg)
{
    add_product_with_x(cg);
    return plan_flush(cg->space.plan);
}

int32_t cg_passes(enum method_choice method, bool jacobi)
{
    enum { MULTIPLY_PASSES = 2, RESIDUAL_PASSES = 3, DIRECTION_PASSES = 5, Q_PASSES = 3, Z_PASSES = 2 };
    return MULTIPLY_PASSES + RESIDUAL_PASSES + DIRECTION_PASSES +
           (method == METHOD_CG ? 0 : Q_PASSES + jacobi * Z_PASSES);
}

double cg_traffic(const struct cg *cg)
{
    const size_t vectors = (size_t)cg_passes(cg->method, cg->jacobi) * type_size(cg->space.type);
    const size_t weights = (size_t)((cg->weights != NULL) + cg->jacobi * (cg->method == METHOD_CG ? 1 : 2)) *
                           type_real_size(cg->space.type);
    double bytes = 0;
    if (cg->matrix == NULL || cg_stores_z(cg))
        return NAN;
    EACH_BLOCK (cg->space, block)
        bytes +=
            (double)cg->matrix->blocks[block].layout.bytes +
            (double)block_rows(cg->space.partition, block) * (double)(vectors * (size_t)cg->space.columns + weights);
    return bytes;
}

void cg_mark(const struct cg *cg, block_vector mark)
{
    add_copy(cg, cg->x, mark);
}

void cg_rewind(const struct cg *cg, int32_t column, block_vector mark)
{
    if (mark == NULL)
        add_zero(cg, mark = cg->start);
    EACH_BLOCK (cg->space, block) {
        const struct shape shape = {block_rows(cg->space.partition, block), 1, cg->space.type};
        submit_axpby(block_site(cg->space.plan, block, shape), (struct linear){{1, 0}, {0, 0}},
                     (struct part){mark[block], column * shape.rows}, (struct part){cg->x[block], column * shape.rows});
    }
}

/* ---- The scalars, as the host sees them ---- */

static int32_t ring_of(const struct cg *cg)
{
    return 1 << log2_up(cg->batch);
}

static int64_t state_doubles(const struct cg *cg)
{
    return (int64_t)(cg_state_bytes(cg->space.columns, ring_of(cg)) / sizeof(double));
}

/* Waits for the steps so far, and gives zeroed states to fill. Follow with starpu_data_release. */
static starcg_status reset_states(const struct cg *cg, struct cg_state **states)
{
    TRY(plan_flush(cg->space.plan));
    *states = data_acquire(cg->reduction.state, STARPU_W);
    memset(*states, 0, (size_t)state_doubles(cg) * sizeof(double));
    return STARCG_OK;
}

static starcg_status start_sums(const struct cg *cg)
{
    struct cg_state *states = NULL;
    TRY(reset_states(cg, &states));
    for (int32_t column = 0; column < cg->space.columns; column++)
        states[column].alpha = 1;
    starpu_data_release(cg->reduction.state);
    return STARCG_OK;
}

static starcg_status read_sums(const struct cg *cg, double (*sums)[SUM_SLOTS])
{
    TRY(plan_flush(cg->space.plan));
    const struct cg_state *const states = data_acquire(cg->reduction.state, STARPU_R);
    for (int32_t column = 0; column < cg->space.columns; column++)
        memcpy(sums[column], states[column].sums, sizeof *sums);
    starpu_data_release(cg->reduction.state);
    return runtime_check_fault();
}

starcg_status cg_measure(const struct cg *cg, bool with_x, double (*sums)[SUM_SLOTS])
{
    TRY(start_sums(cg));
    if (with_x)
        TRY(cg_multiply(cg));
    else
        add_zero(cg, cg->q);
    add_residual(cg);
    return read_sums(cg, sums);
}

starcg_status cg_square(const struct cg *cg, block_vector v, double (*sums)[SUM_SLOTS])
{
    TRY(start_sums(cg));
    add_square(cg, v);
    return read_sums(cg, sums);
}

/* Sets the scalars of a run, and z, with p = 0. `longest` gets the most iterations that any column may need. */
static starcg_status start(const struct cg *cg, enum method_choice method, const struct cg_run *runs, int64_t *longest)
{
    struct cg_state *states = NULL;
    const int32_t rz_slot = cg->jacobi ? SUM_WEIGHTED : SUM_PLAIN;
    TRY(reset_states(cg, &states));
    *longest = 0;
    for (int32_t column = 0; column < cg->space.columns; column++) {
        const struct cg_run *const run = &runs[column];
        states[column] = (struct cg_state){.rz = run->sums[rz_slot],
                                           .spread = !cg_stores_z(cg),
                                           .top = run->top,
                                           .flatness = run->flatness,
                                           .sums = {run->sums[SUM_PLAIN]},
                                           .goal = run->goal,
                                           .iterations = run->iterations,
                                           .max_iterations = run->max_iterations,
                                           .phase = run->active ? PHASE_RUNNING : PHASE_SETTLED,
                                           .rz_slot = rz_slot,
                                           .ring = ring_of(cg)};
        *longest = max64(*longest, run->active ? run->max_iterations - run->iterations : 0);
    }
    starpu_data_release(cg->reduction.state);
    add_opening(cg, method);
    return plan_flush(cg->space.plan);
}

/* Where exchanges cut the batch, the copy for the host is a task apart, so that every iteration's tasks are alike. */
static starcg_status submit_batch(const struct cg *cg, enum method_choice method, int64_t iterations,
                                  starpu_data_handle_t snapshot)
{
    struct plan *const plan = cg->space.plan;
    plan_set_recurring(plan, true);
    add_iteration(cg, method);
    for (int64_t i = plan_repeat(plan, iterations, method == METHOD_CG ? iterate_at_once : NULL) ? iterations : 1;
         i < iterations; i++)
        add_iteration(cg, method);
    plan_exchange(plan);
    plan_set_recurring(plan, plan_is_whole(plan));
    submit_gather(doubles_at(&cg->space, SCALAR_BLOCK, state_doubles(cg)), &cg->reduction.state, 1, snapshot);
    const starcg_status status = plan_flush(plan);
    plan_set_recurring(plan, false);
    return status;
}

void watch_report(struct watch *watch, int32_t column, const struct history *history)
{
    if (watch->monitor != NULL && !watch->stopped)
        watch->stopped = watch->monitor(watch->data, watch->first_column + column, history->count,
                                        history->residuals[history->count]) != 0;
}

/* Waits for a batch and takes in what it did. */
static starcg_status look(const struct cg *cg, starpu_data_handle_t snapshot, struct cg_run *runs, struct watch *watch,
                          bool *running)
{
    struct cg_state *const states = data_acquire(snapshot, STARPU_R);
    starcg_status status = runtime_check_fault();
    *running = false;
    for (int32_t column = 0; status == STARCG_OK && column < cg->space.columns; column++) {
        struct cg_run *const run = &runs[column];
        if (!run->active)
            continue;
        for (; status == STARCG_OK && run->iterations < states[column].iterations; run->iterations++) {
            status = history_add(run->history,
                                 cg_record_at(states, ring_of(cg), column, cg->space.columns, run->iterations));
            watch_report(watch, column, run->history);
            watch->stalled = watch->stalled || history_has_stalled(run->history, watch->patience);
        }
        run->stop = states[column].stop;
        run->top = states[column].top;
        *running = *running || states[column].phase == PHASE_RUNNING;
    }
    starpu_data_release(snapshot);
    return status;
}

struct pace {
    int64_t batch, in_flight;
};

/* The host stays a batch ahead. It looks after each iteration if a monitor is to have the last word, or if StarPU would
 * time the empty runs, which shows only after the first two. All ranks keep one pace, and stop together. */
static starcg_status set_pace(const struct cg *cg, int64_t seen, struct watch *watch, struct pace *pace)
{
    enum { TIMED, WATCHED, STOPPED, FLAGS };
    const struct plan *const plan = cg->space.plan;
    double flags[FLAGS] = {cg->space.partition->blocks > 1 && !plan_is_whole(plan) &&
                               (seen < 2 || plan_is_calibrating(plan)),
                           watch->monitor != NULL && cg->in_step, watch->stopped};
    TRY(ranks_combine(plan_ranks(plan), flags, FLAGS, COMBINE_MAX));
    *pace = (struct pace){flags[TIMED] > 0 ? 1 : cg->batch, flags[TIMED] > 0 || flags[WATCHED] > 0 ? 1 : 2};
    watch->stopped = flags[STOPPED] > 0;
    return STARCG_OK;
}

/* Steps do nothing for a column that has stopped, so the count is exact although the host runs ahead. */
starcg_status cg_iterate(const struct cg *cg, enum method_choice method, struct cg_run *runs, struct watch *watch)
{
    int64_t left = 0, submitted = 0;
    struct pace pace;
    bool running = true;
    TRY(start(cg, method, runs, &left));
    TRY(set_pace(cg, 0, watch, &pace));
    for (int64_t seen = 0; running && (left > 0 || seen < submitted); seen++) {
        for (; left > 0 && submitted < seen + pace.in_flight; left -= min64(left, pace.batch))
            TRY(submit_batch(cg, method, min64(left, pace.batch), cg->snapshots[submitted++ % 2]));
        TRY(look(cg, cg->snapshots[seen % 2], runs, watch, &running));
        TRY(set_pace(cg, seen + 1, watch, &pace));
        left = watch->stopped || watch->stalled ? 0 : left;
    }
    add_last_step(cg, PHASE_OWING);
    if (running)
        add_last_step(cg, PHASE_RUNNING);
    return plan_flush(cg->space.plan);
}

starcg_status cg_create(struct cg *cg)
{
    struct pool *const pool = &cg->pool;
    const bool single = cg->method == METHOD_SINGLE_REDUCTION;
    block_vector *const vectors[] = {&cg->b, &cg->x, &cg->r, &cg->p, &cg->q, &cg->start};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = block_vector_create(pool, &cg->space);
    for (size_t i = 0; i < 2; i++)
        cg->snapshots[i] = pool_message(pool, state_doubles(cg), sizeof(double));
    cg->z = cg_stores_z(cg) || single ? block_vector_create(pool, &cg->space) : NULL;
    cg->w = single ? block_vector_create(pool, &cg->space) : NULL;
    cg->guess = cg->built_in != NULL ? block_vector_create(pool, &cg->space) : NULL;
    if (cg->matrix != NULL) {
        cg->halo = halo_create(pool, cg->matrix, &cg->space);
        cg->p_ghosts = ghost_vector_create(pool, cg->matrix, cg->space.type, cg->space.columns);
    }
    cg->reduction = reduction_create(pool, &cg->space, pool_message(pool, state_doubles(cg), sizeof(double)),
                                     single ? MAX_SUMMANDS : 1);
    if (pool->status == STARCG_OK && plan_cores(cg->space.plan, cg->space.partition->blocks - 1) != NULL) {
        add_zero(cg, cg->b); /* so that the workers, and not the host, touch them first */
        add_zero(cg, cg->x);
    }
    return pool->status != STARCG_OK ? pool->status : plan_flush(cg->space.plan);
}

void cg_free(struct cg *cg)
{
    if (cg->space.plan != NULL)
        plan_forget(cg->space.plan);
    pool_free(&cg->pool);
    *cg = (struct cg){0};
}
