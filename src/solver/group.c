#include "solver/group.h"

#include <math.h>

#include "base/error.h"
#include "solver/auto/review.h"
#include "solver/confirm.h"
#include "solver/dirichlet.h"
#include "solver/iterates.h"
#include "solver/recovery.h"
#include "solver/refinement.h"
#include "solver/scaling.h"
#include "solver/verdict.h"

static struct criterion criterion_of(const struct group *group, int32_t i)
{
    const starcg_solver *const solver = group->solver;
    const struct starcg_options *const options = &solver->options;
    const int64_t limit = options->max_iterations >= 0 ? options->max_iterations : default_iteration_limit(solver);
    return (struct criterion){.rtol = solver_rtol(solver),
                              .atol = fabs(scaled((starcg_scalar){options->atol, 0}, group->b[i].factor).re),
                              .scaled_too = solver_tests_scaled(solver),
                              .fixed = options->iterations >= 0,
                              .single = type_is_single(solver->setup.type),
                              .balanced = !has_mixed_scales(solver) || solver->setup.precond != &precond_none,
                              .singular = solver->setup.krylov.m->facts.singular,
                              .max_iterations = options->iterations >= 0 ? options->iterations : limit};
}

static struct error_test error_test_of(const starcg_solver *solver, const struct criterion *criterion)
{
    const bool unscaled =
        solver->diagonal.values != NULL && solver->diagonal.largest <= WIDE_DIAGONAL * solver->diagonal.smallest;
    struct error_test test = {
        .target = solver_tests_error(solver) ? error_target(criterion->rtol, epsilon_of(criterion)) : 0,
        .epsilon = epsilon_of(criterion),
        .contrast = solver->holds.contrast,
        .unscaled_weight = unscaled ? 1 / fabs(solver_scale(solver) * solver->diagonal.smallest) : 0};
    error_test_start(&test);
    return test;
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
        run->scaled_rr = sums[i][SUM_SCALED];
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
        group->errors[i] = error_test_of(group->solver, &group->tests[i].criterion);
        group->runs[i] =
            (struct column_run){.active = true, .top = known_norm(group), .history = &group->results[i].history};
    }
    if (group->solver->diagonal.dirichlet != NULL)
        fix_dirichlet_rows(group->solver);
    if (!x_is_zero)
        TRY(krylov_measure(k, true, sums));
    if (group->monitor->show_iterate != NULL)
        TRY(store_x(group));
    for (int32_t i = 0; i < group->count; i++) {
        TRY(history_start(group->runs[i].history, group->method->records, group->tests[i].b_square,
                          sums[i][SUM_RESIDUAL]));
        monitor_report(group->monitor, i, group->runs[i].history);
    }
    return STARCG_OK;
}

/* The estimate comes from the first run that meets its goal. Restarts after that only mend what rounding did to r. */
static bool awaits_estimate(const struct group *group, int32_t i, bool resumed)
{
    const struct column_run *const run = &group->runs[i];
    const struct error_test *const error = &group->errors[i];
    return run->active && run->stop == STOP_SMALL && !group->tests[i].rewound && error->target > 0 &&
           (resumed || (isnan(error->estimate) && error->corrections == 0));
}

/* Estimates the error of the columns that have met their goal, and has those go on whose error is too large. */
static starcg_status review_run(struct group *group, bool *goes_on, bool *any)
{
    struct krylov *const k = &group->solver->setup.krylov;
    bool awaited[MAX_COLUMNS] = {false}, wanted = false, with_preconditioned = false;
    struct pause pause;
    *any = false;
    for (int32_t i = 0; group->method->resume != NULL && i < group->count; i++) {
        awaited[i] = awaits_estimate(group, i, goes_on[i]);
        wanted = wanted || awaited[i];
        with_preconditioned = with_preconditioned || (awaited[i] && needs_preconditioned_norm(group->runs[i].history));
    }
    if (!wanted || group->monitor->stopped || group->monitor->stalled)
        return STARCG_OK;
    TRY(krylov_pause(k, with_preconditioned, &pause));
    for (int32_t i = 0; i < group->count; i++) {
        if (awaited[i])
            estimate_error(&group->errors[i], group->runs[i].history, &pause.norms[i]);
        goes_on[i] = awaited[i] && aim_lower(&group->errors[i], group->tests[i].run_start, &group->runs[i]);
        *any = *any || goes_on[i];
    }
    if (*any)
        return krylov_resume(k, group->method, &pause, goes_on, group->runs);
    krylov_end_pause(k);
    return STARCG_OK;
}

/* Takes a run that has stopped through its error test, and gives the sums of b - Ax. */
static starcg_status complete_run(struct group *group, double (*sums)[SUM_SLOTS])
{
    struct krylov *const k = &group->solver->setup.krylov;
    bool goes_on[MAX_COLUMNS] = {false}, resumed = false;
    TRY(review_run(group, goes_on, &resumed));
    while (resumed) {
        TRY(krylov_iterate(k, group->method, group->runs, group->monitor));
        TRY(review_run(group, goes_on, &resumed));
    }
    TRY(krylov_finish(k, group->method));
    return recover_from_run(group, sums);
}

static starcg_status run_and_test(struct group *group, bool *active)
{
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool changed = false;
    TRY(run_under_review(group, &changed));
    TRY(changed ? go_on_after_change(group, sums) : complete_run(group, sums));
    for (bool revived = true; revived;) {
        TRY(test_columns(group, sums, false, active));
        TRY(revive_columns(group, sums, &revived));
    }
    return STARCG_OK;
}

/* Runs until no column is active. The first copy of x is also that of the guess. */
static starcg_status run_all(struct group *group, bool active, bool x_is_zero, bool x_is_guess)
{
    struct setup *const setup = &group->solver->setup;
    for (; active; x_is_zero = x_is_guess = false) {
        if (!x_is_zero)
            TRY(copy_x(setup, x_is_guess ? &setup->guess : &setup->start, &group->start_x));
        if (x_is_guess)
            group->first_x = group->start_x;
        TRY(run_and_test(group, &active));
    }
    return STARCG_OK;
}

static starcg_status refine_all(struct group *group)
{
    for (;;) {
        double sums[MAX_COLUMNS][SUM_SLOTS];
        bool active = false;
        TRY(refine_doubtful_columns(group, &active));
        if (!active)
            return STARCG_OK;
        TRY(krylov_measure(&group->solver->setup.krylov, true, sums));
        TRY(test_columns(group, sums, false, &active));
        TRY(run_all(group, active, false, false));
    }
}

starcg_status solve_group(struct group *group, bool guessed)
{
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool active = false;
    const bool x_is_zero = !guessed && group->solver->diagonal.dirichlet == NULL;
    TRY(review_before_group(group));
    TRY(start_group(group, x_is_zero, sums));
    TRY(test_columns(group, sums, x_is_zero, &active));
    for (int32_t i = 0; i < group->count; i++)
        group->guess_residuals[i] = group->results[i].relative_residual;
    TRY(run_all(group, active, x_is_zero, true));
    TRY(refine_all(group));
    note_solved_group(group);
    return conclude_group(group);
}
