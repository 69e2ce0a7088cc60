#include "solver/cg.h"

#include <math.h>

#include "base/error.h"
#include "runtime/runtime.h"

#define EACH_BLOCK(cg, block) for (int32_t block = 0; block < (cg)->space.partition->blocks; block++)

/* ---- The iteration ---- */

/* Each block's share of u'v. */
static void dot(const struct cg *cg, block_vector u, block_vector v)
{
    EACH_BLOCK (cg, block)
        submit_dot(site_of(&cg->space, block), u[block], v[block], sums_of(&cg->reduction, &cg->space, block));
}

static block_vector jacobi_of(const struct cg *cg)
{
    return cg->jacobi ? cg->weights : NULL;
}

static block_vector z_of(const struct cg *cg)
{
    return cg_stores_z(cg) ? cg->z : cg->r;
}

/* What the other blocks need of z. Each keeps its own ghosts of p up to date from that, which saves an exchange. */
static void offer_z(const struct cg *cg)
{
    if (cg->matrix != NULL)
        export_boundaries(&cg->space, cg->matrix, &cg->halo, z_of(cg), jacobi_of(cg));
}

/* q = A v and, if `with_dot`, each block's share of v'q. */
static void multiply(const struct cg *cg, block_vector v, block_vector ghosts, bool with_dot)
{
    if (cg->matrix == NULL) {
        context_apply(cg->multiplier, v, cg->q);
        if (with_dot)
            dot(cg, v, cg->q);
        return;
    }
    EACH_BLOCK (cg, block)
        multiply_block(&cg->space, cg->matrix, block, v, ghosts, cg->q,
                       with_dot ? sums_of(&cg->reduction, &cg->space, block) : (struct sum_handles){0});
}

/* r -= alpha q, and each block's share of r'r and r'z. */
static void update_residual(const struct cg *cg)
{
    EACH_BLOCK (cg, block)
        submit_update_residual(site_of(&cg->space, block), cg->q[block], cg->weights ? cg->weights[block] : NULL,
                               cg->r[block], sums_of(&cg->reduction, &cg->space, block));
}

/* x += alpha p, p = z + beta p. */
static void update_direction(const struct cg *cg, enum cg_phase phase)
{
    EACH_BLOCK (cg, block)
        submit_update_direction(site_of(&cg->space, block), phase, cg->reduction.state, z_of(cg)[block],
                                cg->jacobi ? cg->weights[block] : NULL, cg->x[block], cg->p[block]);
}

static void update_ghosts(const struct cg *cg)
{
    if (cg->matrix == NULL)
        return;
    import_boundaries(&cg->space, cg->matrix, &cg->halo);
    EACH_BLOCK (cg, block)
        submit_update_direction(ghost_site(&cg->space, cg->matrix, block), PHASE_RUNNING, cg->reduction.state,
                                cg->halo.ghosts[block], NULL, NULL, cg->p_ghosts[block]);
}

/* z = M r and beta = r'z / previous r'z. Jacobi needs no step of its own, since the updates apply it. */
static void precondition(const struct cg *cg)
{
    if (cg->users != NULL)
        context_apply(cg->users, cg->r, cg->z);
    else
        precond_apply(cg->built_in, cg->reduction.state, cg->r, cg->z);
    dot(cg, cg->r, cg->z);
    offer_z(cg);
    reduce(&cg->reduction, &cg->space, RULE_RZ);
}

/* x gets its step along p at the start of the next iteration, when p is read anyway. */
static void iterate_once(const struct cg *cg)
{
    update_ghosts(cg);
    update_direction(cg, PHASE_RUNNING);
    multiply(cg, cg->p, cg->p_ghosts, true);
    reduce(&cg->reduction, &cg->space, RULE_ALPHA); /* alpha = r'z / p'q */
    update_residual(cg);
    if (!cg_stores_z(cg)) {
        offer_z(cg);
        reduce(&cg->reduction, &cg->space, RULE_BETA);
    } else {
        reduce(&cg->reduction, &cg->space, RULE_TEST);
        precondition(cg);
    }
}

starcg_status cg_multiply(const struct cg *cg)
{
    if (cg->matrix != NULL) {
        export_boundaries(&cg->space, cg->matrix, &cg->halo, cg->x, NULL);
        import_boundaries(&cg->space, cg->matrix, &cg->halo);
    }
    multiply(cg, cg->x, cg->halo.ghosts, false);
    return plan_flush(cg->space.plan);
}

double cg_traffic(const struct cg *cg)
{
    enum { MULTIPLY_PASSES = 2, RESIDUAL_PASSES = 3, DIRECTION_PASSES = 5 };
    const size_t vectors = (MULTIPLY_PASSES + RESIDUAL_PASSES + DIRECTION_PASSES) * type_size(cg->space.type);
    const size_t weights = ((cg->weights != NULL) + (size_t)cg->jacobi) * type_real_size(cg->space.type);
    double bytes = 0;
    if (cg->matrix == NULL || cg_stores_z(cg))
        return NAN;
    EACH_BLOCK (cg, block)
        bytes +=
            (double)cg->matrix->blocks[block].layout.bytes +
            (double)block_rows(cg->space.partition, block) * (double)(vectors * (size_t)cg->space.columns + weights);
    return bytes;
}

static void zero(const struct cg *cg, block_vector v)
{
    EACH_BLOCK (cg, block)
        submit_fill(site_of(&cg->space, block), 0, 0, v[block]);
}

static void copy(const struct cg *cg, block_vector from, block_vector to)
{
    EACH_BLOCK (cg, block)
        submit_gather(site_of(&cg->space, block), &from[block], 1, to[block]);
}

void cg_mark(const struct cg *cg, block_vector mark)
{
    copy(cg, cg->x, mark);
}

void cg_rewind(const struct cg *cg, int32_t column, block_vector mark)
{
    if (mark == NULL)
        zero(cg, mark = cg->start);
    EACH_BLOCK (cg, block) {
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
    reduce(&cg->reduction, &cg->space, RULE_STORE);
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
        zero(cg, cg->q);
    copy(cg, cg->b, cg->r);
    update_residual(cg);
    return read_sums(cg, sums);
}

starcg_status cg_square(const struct cg *cg, block_vector v, double (*sums)[SUM_SLOTS])
{
    TRY(start_sums(cg));
    dot(cg, v, v);
    return read_sums(cg, sums);
}

/* Sets the scalars of a run, and z, with p = 0. `longest` gets the most iterations that any column may need. */
static starcg_status start(const struct cg *cg, const struct cg_run *runs, int64_t *longest)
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
    zero(cg, cg->p);
    for (int32_t block = 0; cg->matrix != NULL && block < cg->space.partition->blocks; block++)
        submit_fill(ghost_site(&cg->space, cg->matrix, block), 0, 0, cg->p_ghosts[block]);
    if (cg_stores_z(cg))
        precondition(cg);
    else
        offer_z(cg);
    return plan_flush(cg->space.plan);
}

/* Where exchanges cut the batch, the copy for the host is a task apart, so that every iteration's tasks are alike. */
static starcg_status submit_batch(const struct cg *cg, int64_t iterations, starpu_data_handle_t snapshot)
{
    struct plan *const plan = cg->space.plan;
    plan_set_recurring(plan, true);
    iterate_once(cg);
    for (int64_t i = plan_repeat(plan, iterations, iterate_at_once) ? iterations : 1; i < iterations; i++)
        iterate_once(cg);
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

/* The host stays a batch ahead. Steps do nothing for a column that has stopped, so the count is exact all the same. It
 * looks after each iteration if a monitor is to have the last word, or if StarPU would time those empty runs, which
 * shows only after the first two. */
starcg_status cg_iterate(const struct cg *cg, struct cg_run *runs, struct watch *watch)
{
    int64_t left = 0, submitted = 0;
    bool running = true;
    TRY(start(cg, runs, &left));
    for (int64_t seen = 0; running && (left > 0 || seen < submitted); seen++) {
        const bool timed = cg->space.partition->blocks > 1 && !plan_is_whole(cg->space.plan) &&
                           (seen < 2 || plan_is_calibrating(cg->space.plan));
        const int64_t batch = timed ? 1 : cg->batch,
                      in_flight = timed || (watch->monitor != NULL && cg->in_step) ? 1 : 2;
        for (; left > 0 && submitted < seen + in_flight; left -= min64(left, batch))
            TRY(submit_batch(cg, min64(left, batch), cg->snapshots[submitted++ % 2]));
        TRY(look(cg, cg->snapshots[seen % 2], runs, watch, &running));
        left = watch->stopped || watch->stalled ? 0 : left;
    }
    update_direction(cg, PHASE_OWING);
    if (running)
        update_direction(cg, PHASE_RUNNING);
    return plan_flush(cg->space.plan);
}

starcg_status cg_create(struct cg *cg)
{
    struct pool *const pool = &cg->pool;
    block_vector *const vectors[] = {&cg->b, &cg->x, &cg->r, &cg->p, &cg->q, &cg->start};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = block_vector_create(pool, &cg->space);
    for (size_t i = 0; i < 2; i++)
        cg->snapshots[i] = pool_message(pool, state_doubles(cg), sizeof(double));
    cg->z = cg_stores_z(cg) ? block_vector_create(pool, &cg->space) : NULL;
    cg->guess = cg->built_in != NULL ? block_vector_create(pool, &cg->space) : NULL;
    if (cg->matrix != NULL) {
        cg->halo = halo_create(pool, cg->matrix, cg->space.type, cg->space.columns);
        cg->p_ghosts = ghost_vector_create(pool, cg->matrix, cg->space.type, cg->space.columns);
    }
    cg->reduction = reduction_create(pool, &cg->space, pool_message(pool, state_doubles(cg), sizeof(double)));
    if (pool->status == STARCG_OK && plan_cores(cg->space.plan, cg->space.partition->blocks - 1) != NULL) {
        zero(cg, cg->b); /* so that the workers, and not the host, touch them first */
        zero(cg, cg->x);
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
