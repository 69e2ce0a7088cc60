#include "krylov/cg.h"

#include <math.h>

#include "base/error.h"
#include "krylov/iteration.h"
#include "runtime/starpu/runtime.h"

starcg_status cg_multiply(const struct cg *cg)
{
    add_product_with_x(cg);
    return builder_flush(cg->layout.builder);
}

int32_t cg_passes(enum method_choice method, bool jacobi)
{
    enum { MULTIPLY_PASSES = 2, RESIDUAL_PASSES = 3, DIRECTION_PASSES = 5, Q_PASSES = 3, Z_PASSES = 2 };
    return MULTIPLY_PASSES + RESIDUAL_PASSES + DIRECTION_PASSES +
           (method == METHOD_CG ? 0 : Q_PASSES + jacobi * Z_PASSES);
}

double cg_traffic(const struct cg *cg)
{
    const size_t vectors = (size_t)cg_passes(cg->method, cg->jacobi) * type_size(cg->layout.type);
    const size_t inverse_diagonal =
        (size_t)((cg->inverse_diagonal != NULL) + cg->jacobi * (cg->method == METHOD_CG ? 1 : 2)) *
        type_real_size(cg->layout.type);
    double bytes = 0;
    if (cg->matrix == NULL || cg_stores_z(cg))
        return NAN;
    EACH_BLOCK (cg->layout, block)
        bytes += (double)cg->matrix->blocks[block].layout.bytes +
                 (double)block_rows(cg->layout.partition, block) *
                     (double)(vectors * (size_t)cg->layout.columns + inverse_diagonal);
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
    EACH_BLOCK (cg->layout, block) {
        const struct shape shape = {block_rows(cg->layout.partition, block), 1, cg->layout.type};
        submit_axpby(target_at(cg->layout.builder, block, shape), (struct linear){{1, 0}, {0, 0}},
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
    return (int64_t)(cg_state_bytes(cg->layout.columns, ring_of(cg)) / sizeof(double));
}

/* Waits for the steps so far, and gives zeroed states to fill. Follow with starpu_data_release. */
static starcg_status reset_states(const struct cg *cg, struct cg_state **states)
{
    TRY(builder_flush(cg->layout.builder));
    *states = data_acquire(cg->reduction.state, STARPU_W);
    memset(*states, 0, (size_t)state_doubles(cg) * sizeof(double));
    return STARCG_OK;
}

static starcg_status start_sums(const struct cg *cg)
{
    struct cg_state *states = NULL;
    TRY(reset_states(cg, &states));
    for (int32_t column = 0; column < cg->layout.columns; column++)
        states[column].alpha = 1;
    starpu_data_release(cg->reduction.state);
    return STARCG_OK;
}

static starcg_status read_sums(const struct cg *cg, double (*sums)[SUM_SLOTS])
{
    TRY(builder_flush(cg->layout.builder));
    const struct cg_state *const states = data_acquire(cg->reduction.state, STARPU_R);
    for (int32_t column = 0; column < cg->layout.columns; column++)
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
    for (int32_t column = 0; column < cg->layout.columns; column++) {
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
    return builder_flush(cg->layout.builder);
}

/* Where exchanges cut the batch, the copy for the host is a task apart, so that every iteration's tasks are alike. */
static starcg_status submit_batch(const struct cg *cg, enum method_choice method, int64_t iterations,
                                  starpu_data_handle_t snapshot)
{
    struct task_builder *const builder = cg->layout.builder;
    builder_set_recurring(builder, true);
    add_iteration(cg, method);
    for (int64_t i = builder_repeat(builder, iterations, method == METHOD_CG ? run_cg_loop : NULL) ? iterations : 1;
         i < iterations; i++)
        add_iteration(cg, method);
    builder_exchange(builder);
    builder_set_recurring(builder, builder_is_whole(builder));
    submit_gather(doubles_at(&cg->layout, SCALAR_BLOCK, state_doubles(cg)), &cg->reduction.state, 1, snapshot);
    const starcg_status status = builder_flush(builder);
    builder_set_recurring(builder, false);
    return status;
}

void monitor_report(struct monitor *monitor, int32_t column, const struct history *history)
{
    if (monitor->function != NULL && !monitor->stopped)
        monitor->stopped = monitor->function(monitor->data, monitor->first_column + column, history->count,
                                             history->residuals[history->count]) != 0;
}

/* Waits for a batch and takes in what it did. */
static starcg_status look(const struct cg *cg, starpu_data_handle_t snapshot, struct cg_run *runs,
                          struct monitor *monitor, bool *running)
{
    struct cg_state *const states = data_acquire(snapshot, STARPU_R);
    starcg_status status = runtime_check_fault();
    *running = false;
    for (int32_t column = 0; status == STARCG_OK && column < cg->layout.columns; column++) {
        struct cg_run *const run = &runs[column];
        if (!run->active)
            continue;
        for (; status == STARCG_OK && run->iterations < states[column].iterations; run->iterations++) {
            status = history_add(run->history,
                                 cg_record_at(states, ring_of(cg), column, cg->layout.columns, run->iterations));
            monitor_report(monitor, column, run->history);
            monitor->stalled = monitor->stalled || history_has_stalled(run->history, monitor->patience);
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
static starcg_status set_pace(const struct cg *cg, int64_t seen, struct monitor *monitor, struct pace *pace)
{
    enum { TIMED, WATCHED, STOPPED, FLAGS };
    const struct task_builder *const builder = cg->layout.builder;
    double flags[FLAGS] = {cg->layout.partition->blocks > 1 && !builder_is_whole(builder) &&
                               (seen < 2 || builder_is_calibrating(builder)),
                           monitor->function != NULL && cg->in_step, monitor->stopped};
    TRY(ranks_combine(builder_ranks(builder), flags, FLAGS, COMBINE_MAX));
    *pace = (struct pace){flags[TIMED] > 0 ? 1 : cg->batch, flags[TIMED] > 0 || flags[WATCHED] > 0 ? 1 : 2};
    monitor->stopped = flags[STOPPED] > 0;
    return STARCG_OK;
}

/* Steps do nothing for a column that has stopped, so the count is exact although the host runs ahead. */
starcg_status cg_iterate(const struct cg *cg, enum method_choice method, struct cg_run *runs, struct monitor *monitor)
{
    int64_t left = 0, submitted = 0;
    struct pace pace;
    bool running = true;
    TRY(start(cg, method, runs, &left));
    TRY(set_pace(cg, 0, monitor, &pace));
    for (int64_t seen = 0; running && (left > 0 || seen < submitted); seen++) {
        for (; left > 0 && submitted < seen + pace.in_flight; left -= min64(left, pace.batch))
            TRY(submit_batch(cg, method, min64(left, pace.batch), cg->snapshots[submitted++ % 2]));
        TRY(look(cg, cg->snapshots[seen % 2], runs, monitor, &running));
        TRY(set_pace(cg, seen + 1, monitor, &pace));
        left = monitor->stopped || monitor->stalled ? 0 : left;
    }
    add_last_step(cg, PHASE_OWING);
    if (running)
        add_last_step(cg, PHASE_RUNNING);
    return builder_flush(cg->layout.builder);
}

starcg_status cg_create(struct cg *cg)
{
    struct pool *const pool = &cg->pool;
    const bool single = cg->method == METHOD_SINGLE_REDUCTION;
    block_vector *const vectors[] = {&cg->b, &cg->x, &cg->r, &cg->p, &cg->q, &cg->start};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = block_vector_create(pool, &cg->layout);
    for (size_t i = 0; i < 2; i++)
        cg->snapshots[i] = pool_message(pool, state_doubles(cg), sizeof(double));
    cg->z = cg_stores_z(cg) || single ? block_vector_create(pool, &cg->layout) : NULL;
    cg->w = single ? block_vector_create(pool, &cg->layout) : NULL;
    cg->guess = cg->built_in != NULL ? block_vector_create(pool, &cg->layout) : NULL;
    if (cg->matrix != NULL) {
        cg->halo = halo_create(pool, cg->matrix, &cg->layout);
        cg->p_ghosts = ghost_vector_create(pool, cg->matrix, cg->layout.type, cg->layout.columns);
    }
    cg->reduction = reduction_create(pool, &cg->layout, pool_message(pool, state_doubles(cg), sizeof(double)),
                                     single ? MAX_SUMMANDS : 1);
    if (pool->status == STARCG_OK && builder_cores(cg->layout.builder, cg->layout.partition->blocks - 1) != NULL) {
        add_zero(cg, cg->b); /* so that the workers, and not the host, touch them first */
        add_zero(cg, cg->x);
    }
    return pool->status != STARCG_OK ? pool->status : builder_flush(cg->layout.builder);
}

void cg_free(struct cg *cg)
{
    if (cg->layout.builder != NULL)
        builder_forget(cg->layout.builder);
    pool_free(&cg->pool);
    *cg = (struct cg){0};
}
