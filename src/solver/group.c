#include "solver/group.h"

#include <math.h>

#include "base/error.h"
#include "solver/confirm.h"
#include "solver/dirichlet.h"
#include "solver/recovery.h"
#include "solver/scaling.h"

static struct criterion criterion_of(const struct group *group, int32_t i)
{
    const starcg_solver *const solver = group->solver;
    const struct starcg_options *const options = &solver->options;
    const int64_t limit =
        options->max_iterations >= 0 ? options->max_iterations : max64(10 * total_rows(solver->matrix), 1000);
    return (struct criterion){.rtol = solver_rtol(solver),
                              .atol = fabs(scaled((starcg_scalar){options->atol, 0}, group->b[i].factor).re),
                              .scaled_too = solver_tests_scaled(solver),
                              .fixed = options->iterations >= 0,
                              .single = type_is_single(solver->setup.type),
                              .balanced = !solver_tests_scaled(solver) || solver->setup.precond != &precond_none,
                              .singular = solver->setup.krylov.m->facts.singular,
                              .max_iterations = options->iterations >= 0 ? options->iterations : limit};
}

static starcg_status store_x(struct group *group)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    return store_vectors(&k->layout, k->x, group->type, group->x, group->in_range);
}

/* Tests each active column by the sums of its residual, and says whether any goes on. */
static starcg_status test_columns(struct group *group, double (*sums)[SUM_SLOTS], bool x_is_zero, bool *active)
{
    const starcg_solver *const solver = group->solver;
    const bool on_host = (type_is_single(solver->setup.type) || solver->diagonal.dirichlet != NULL) && !x_is_zero &&
                         solver->matrix->matrix_free == NULL;
    TRY(ranks_any(ranks_of(solver), &group->monitor->stopped));
    if (on_host)
        TRY(store_x(group));
    *active = false;
    for (int32_t i = 0; i < group->count; i++) {
        struct column_run *const run = &group->runs[i];
        if (!run->active)
            continue;
        run->rr = sums[i][SUM_RESIDUAL];
        if (on_host)
            TRY(confirm_residual(group->solver, group->type, &group->b[i], &group->x[i], sums[i]));
        if (group->monitor->stopped && (run->stop == STOP_NONE || run->stop == STOP_SMALL))
            run->stop = STOP_INTERRUPTED;
        convergence_run(&group->tests[i], sums[i], run);
        history_restart(run->history);
        TRY(keep_best_x(group, i, x_is_zero, &sums[i][SUM_RESIDUAL]));
        group->results[i].relative_residual = history_relative(run->history, sums[i][SUM_RESIDUAL]);
        *active = *active || run->active;
    }
    return STARCG_OK;
}

/* Loads the system and gives the sums of the first residual. */
static starcg_status start_group(struct group *group, bool x_is_zero, double (*sums)[SUM_SLOTS])
{
    struct krylov *const k = &group->solver->setup.krylov;
    TRY(load_vectors(&k->layout, group->type, group->b, k->b));
    TRY(load_vectors(&k->layout, group->type, group->guess, k->x));
    TRY(krylov_measure(k, false, sums));
    for (int32_t i = 0; i < group->count; i++) {
        group->tests[i] = convergence_start(criterion_of(group, i), sums[i]);
        group->runs[i] =
            (struct column_run){.active = true, .top = known_norm(group), .history = &group->results[i].history};
    }
    if (group->solver->diagonal.dirichlet != NULL)
        fix_dirichlet_rows(group->solver);
    if (!x_is_zero)
        TRY(krylov_measure(k, true, sums));
    for (int32_t i = 0; i < group->count; i++) {
        TRY(history_start(group->runs[i].history, group->method->records, group->tests[i].b_square,
                          sums[i][SUM_RESIDUAL]));
        monitor_report(group->monitor, i, group->runs[i].history);
    }
    return STARCG_OK;
}

static starcg_status run_and_test(struct group *group, bool *active)
{
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool revived = true;
    struct krylov *const k = &group->solver->setup.krylov;
    TRY(krylov_start(k, group->method, group->runs));
    TRY(krylov_iterate(k, group->method, group->runs, group->monitor));
    TRY(krylov_finish(k, group->method));
    TRY(recover_from_run(group, sums));
    while (revived) {
        TRY(test_columns(group, sums, false, active));
        TRY(revive_columns(group, sums, &revived));
    }
    return STARCG_OK;
}

static void note_outcome(const struct group *group, int32_t i)
{
    struct setup *const setup = &group->solver->setup;
    struct column_result *const result = &group->results[i];
    result->outcome = group->in_range[i] ? group->tests[i].outcome : STARCG_NOT_FINITE;
    if (!group->in_range[i])
        result->relative_residual = NAN;
    if (result->outcome == STARCG_BREAKDOWN)
        snprintf(setup->method_warning, sizeof setup->method_warning, "%s broke down: %s", group->method->name,
                 describe_breakdown(group->tests[i].breakdown));
}

starcg_status solve_group(struct group *group, bool guessed)
{
    struct setup *const setup = &group->solver->setup;
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool active = false, x_is_zero = !guessed && group->solver->diagonal.dirichlet == NULL;
    TRY(start_group(group, x_is_zero, sums));
    TRY(test_columns(group, sums, x_is_zero, &active));
    if (active && !x_is_zero && group->monitor->patience > 0)
        TRY(copy_x(setup, &setup->guess, &group->first_x));
    for (; active; x_is_zero = false) {
        if (!x_is_zero)
            TRY(copy_x(setup, &setup->start, &group->start_x));
        TRY(run_and_test(group, &active));
    }
    TRY(store_x(group));
    for (int32_t i = 0; i < group->count; i++)
        note_outcome(group, i);
    return STARCG_OK;
}
