#include "krylov/run.h"

#include "base/error.h"

starcg_status krylov_start(struct krylov *k, const struct krylov_method *method, const struct column_run *runs)
{
    struct scalars *scalars = NULL;
    TRY(krylov_fit_method(k, method));
    TRY(krylov_reset_scalars(k, &scalars));
    for (int32_t column = 0; column < k->layout.columns; column++) {
        const struct column_run *const run = &runs[column];
        scalars[column].progress = (struct progress){.goal = run->goal,
                                                     .magnitude = run->rr,
                                                     .top = run->top,
                                                     .rounding = run->rounding,
                                                     .iterations = run->iterations,
                                                     .max_iterations = run->max_iterations,
                                                     .phase = run->active ? PHASE_RUNNING : PHASE_SETTLED,
                                                     .ring = krylov_ring(k)};
    }
    starpu_data_release(k->reduction.scalars);
    k->turn = 0;
    method->start(k);
    return builder_flush(k->layout.builder);
}

static void add_until(struct krylov *k, const struct krylov_method *method, int64_t turn)
{
    for (; k->turn < turn; k->turn++) {
        builder_set_turn(k->layout.builder, k->turn);
        method->iterate(k);
    }
}

/* Adds one period of the method's steps, and has the builder loop over it if it can. */
static void add_iterations(struct krylov *k, const struct krylov_method *method, int64_t count)
{
    struct task_builder *const builder = k->layout.builder;
    const int64_t first = k->turn, period = min64(count, method->alternates ? 2 : 1);
    if (first == 0)
        builder_begin_count(builder);
    add_until(k, method, first + period);
    if (first == 0)
        k->iteration_bytes = builder_end_count(builder) / (double)period;
    if (builder_repeat(builder, count / period, period, run_cg_loop))
        k->turn = first + count / period * period;
    add_until(k, method, first + count);
}

/* Where exchanges cut the batch, the copy for the host is a task apart, so that every iteration's tasks are alike. */
static starcg_status submit_batch(struct krylov *k, const struct krylov_method *method, int64_t iterations,
                                  starpu_data_handle_t snapshot)
{
    struct task_builder *const builder = k->layout.builder;
    add_iterations(k, method, iterations);
    builder_exchange(builder);
    builder_set_turn(builder, builder_is_whole(builder) ? k->turn - 1 : NO_TURN);
    submit_gather(doubles_at(&k->layout, SCALAR_BLOCK, krylov_scalar_count(k)), &k->reduction.scalars, 1, snapshot);
    const starcg_status status = builder_flush(builder);
    builder_set_turn(builder, NO_TURN);
    return status;
}

void monitor_report(struct monitor *monitor, int32_t column, const struct history *history)
{
    if (monitor->function != NULL && !monitor->stopped)
        monitor->stopped = monitor->function(monitor->data, monitor->first_column + column, history->count,
                                             history->residuals[history->count]) != 0;
}

/* Waits for a batch and takes in what it did. */
static starcg_status read_snapshot(const struct krylov *k, starpu_data_handle_t snapshot, struct column_run *runs,
                                   struct monitor *monitor, bool *running)
{
    struct scalars *const scalars = data_acquire(snapshot, STARPU_R);
    starcg_status status = builder_check_fault(k->layout.builder);
    if (status == STARCG_OK && monitor->show_iterate != NULL)
        status = monitor->show_iterate(monitor->context, scalars);
    *running = false;
    for (int32_t column = 0; status == STARCG_OK && column < k->layout.columns; column++) {
        const struct progress *const progress = &scalars[column].progress;
        struct column_run *const run = &runs[column];
        if (!run->active)
            continue;
        for (; status == STARCG_OK && run->iterations < progress->iterations; run->iterations++) {
            status = history_add(run->history,
                                 record_at(scalars, krylov_ring(k), column, k->layout.columns, run->iterations));
            monitor_report(monitor, column, run->history);
            monitor->stalled = monitor->stalled || history_has_stalled(run->history, monitor->patience);
        }
        run->stop = progress->stop;
        run->top = progress->top;
        *running = *running || progress->phase == PHASE_RUNNING;
    }
    starpu_data_release(snapshot);
    return status;
}

/* A first batch of so many iterations is likely to be the last. */
enum { WHOLE_SOLVE = 200 };

struct pace {
    int64_t batch, in_flight;
};

/* The host stays a batch ahead. It looks after each iteration if a monitor is to see x or have the last word. All ranks
 * keep one pace, and stop together. */
static starcg_status set_pace(const struct krylov *k, struct monitor *monitor, struct pace *pace)
{
    enum { WATCHED, STOPPED, FLAGS };
    double flags[FLAGS] = {monitor->function != NULL && k->in_step, monitor->stopped};
    TRY(ranks_combine(builder_ranks(k->layout.builder), flags, FLAGS, COMBINE_MAX));
    const bool singly = monitor->show_iterate != NULL;
    *pace = (struct pace){singly ? 1 : k->batch, singly || flags[WATCHED] > 0 ? 1 : 2};
    monitor->stopped = flags[STOPPED] > 0;
    return STARCG_OK;
}

/* Whether every running column will reach its goal within so many iterations, if it goes on as in the last so many. */
static bool ends_within(const struct krylov *k, const struct column_run *runs, int64_t iterations)
{
    for (const struct column_run *run = runs; run < runs + k->layout.columns; run++) {
        if (!run->active || run->stop != STOP_NONE)
            continue;
        const struct history *const history = run->history;
        const double now = history->residuals[history->count],
                     before = history->residuals[max64(0, history->count - iterations)];
        if (!(now * now <= before * history_relative(history, fmax(run->goal.relative, run->goal.absolute))))
            return false;
    }
    return true;
}

/* A GPU launches an empty iteration's kernels all the same. Ranks must keep one pace, whatever their devices. */
static bool empties_cost(const struct krylov *k)
{
    return builder_gpu_worker(k->layout.builder, 0) >= 0 && rank_count(builder_ranks(k->layout.builder)) == 1;
}

/* Steps do nothing for a column that has stopped, so the count is exact although the host runs ahead. On a GPU it does
 * not run ahead of a batch that is likely to be the last. */
static starcg_status submit_and_watch(struct krylov *k, const struct krylov_method *method, struct column_run *runs,
                                      struct monitor *monitor)
{
    int64_t left = 0, submitted = 0;
    struct pace pace;
    bool running = true;
    for (const struct column_run *run = runs; run < runs + k->layout.columns; run++)
        left = max64(left, run->active ? run->max_iterations - run->iterations : 0);
    TRY(set_pace(k, monitor, &pace));
    if (k->turn == 0 && k->batch >= WHOLE_SOLVE && empties_cost(k))
        pace.in_flight = 1;
    for (int64_t seen = 0; running && (left > 0 || seen < submitted); seen++) {
        for (; left > 0 && submitted < seen + pace.in_flight; left -= min64(left, pace.batch))
            TRY(submit_batch(k, method, min64(left, pace.batch), k->snapshots[submitted++ % 2]));
        TRY(read_snapshot(k, k->snapshots[seen % 2], runs, monitor, &running));
        TRY(set_pace(k, monitor, &pace));
        if (submitted > seen + 1 && running && empties_cost(k) && ends_within(k, runs, pace.batch))
            pace.in_flight = 1;
        left = monitor->stopped || monitor->stalled ? 0 : left;
    }
    return STARCG_OK;
}

/* The turns are numbered for the column that takes the most iterations. */
starcg_status krylov_iterate(struct krylov *k, const struct krylov_method *method, struct column_run *runs,
                             struct monitor *monitor)
{
    int64_t before[MAX_COLUMNS] = {0};
    struct method_run run = {.first_turn = k->turn};
    for (int32_t column = 0; column < k->layout.columns; column++)
        before[column] = runs[column].iterations;
    const starcg_status status = submit_and_watch(k, method, runs, monitor);
    for (int32_t column = 0; column < k->layout.columns; column++)
        if (runs[column].iterations - before[column] > run.iterations)
            run = (struct method_run){run.first_turn, before[column], runs[column].iterations - before[column]};
    builder_end_run(k->layout.builder, run);
    return status;
}

starcg_status krylov_finish(struct krylov *k, const struct krylov_method *method)
{
    if (method->finish != NULL)
        method->finish(k);
    return builder_flush(k->layout.builder);
}
