#include "solver/auto/review.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "solver/auto/costs.h"
#include "solver/auto/expectation.h"
#include "solver/auto/start.h"
#include "solver/auto/weighing.h"
#include "solver/operators.h"

/* The first checkpoint comes when the run has cost this share of the cheapest way out, and each later one after this
 * many times the iterations. */
static const double FIRST_SHARE = 0.17, SPACING = 1.35;

/* A plateau may end at any time, so a forecast is believed only up to so many times the iterations so far. */
static const double FARTHEST = 6;

/* Fewer iterations allow no forecast. Those of Jacobi say the least. */
enum { FEWEST = 4, FEWEST_POINTWISE = 16 };

/* What the deciding rank tells the others. */
struct decision {
    int32_t changes, precond; /* the second is a place in the registry */
    int64_t checkpoint;       /* iterations into the run; INT64_MAX for none */
};

static int32_t deciding_rank(const starcg_solver *solver)
{
    return largest_rank(map_of(solver->matrix));
}

static bool decides(const starcg_solver *solver)
{
    return rank_of(ranks_of(solver)) == deciding_rank(solver);
}

static starcg_status share(starcg_solver *solver, struct decision *decision)
{
    struct auto_state *const state = &solver->setup.automatic;
    TRY(ranks_broadcast(ranks_of(solver), decision, sizeof *decision, deciding_rank(solver)));
    return decision->changes
               ? ranks_broadcast(ranks_of(solver), state->account, sizeof state->account, deciding_rank(solver))
               : STARCG_OK;
}

static bool is_open_to_review(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    return ((setup->automatic.may_move && !setup->precond->direct) || setup->automatic.service.renewable) &&
           solver->options.iterations < 0 && !has_fallen_back(setup);
}

static int32_t columns_of(const struct group *group)
{
    return group->solver->setup.krylov.layout.columns;
}

/* The time of an inquiry or a setup counts as setup, although it falls within a solve. */
static struct verdict weigh_group(const struct group *group, double remaining, double whole)
{
    starcg_solver *const solver = group->solver;
    const int64_t columns_left = solver->columns - (group->results - solver->results) - group->count;
    builder_wait(solver->setup.builder);
    const double start = seconds_now();
    const struct verdict verdict =
        weigh(solver, &(struct prospect){columns_of(group), remaining, whole,
                                         later_solves(solver, columns_of(group), columns_left)});
    solver->setup_seconds += seconds_now() - start;
    describe_preconditioner(&solver->setup);
    return verdict;
}

/* If the next one cannot be built, the present one goes on. */
static starcg_status change_preconditioner(struct group *group, const struct precond_type *next)
{
    starcg_solver *const solver = group->solver;
    struct setup *const setup = &solver->setup;
    const double start = seconds_now();
    const bool renewal = next == setup->precond;
    starcg_status status = renewal ? operators_renew_preconditioner(solver) : operators_move(solver, next);
    if (status == STARCG_OK) {
        setup->automatic.service = (struct service){.columns = renewal ? 0 : setup->automatic.service.columns};
    } else if (!renewal && status != STARCG_DEVICE_ERROR) {
        add_to_account(solver, "%s could not be built (%.150s)", next->name, starcg_last_error());
        exclude(solver, next);
        describe_preconditioner(setup);
        status = STARCG_OK;
    }
    group->monitor->patience = status == STARCG_OK ? patience_of(solver) : 0;
    solver->setup_seconds += seconds_now() - start;
    return status;
}

/* A kept preconditioner's last solve was on other values, and keep.h has judged it already. */
starcg_status review_before_group(struct group *group)
{
    starcg_solver *const solver = group->solver;
    const struct service *const service = &solver->setup.automatic.service;
    const struct precond_type *const present = solver->setup.precond;
    struct decision decision = {0};
    if (!is_open_to_review(solver) || service->last_solve == 0 || group->monitor->stopped ||
        (service->renewable && service->step == 0))
        return STARCG_OK;
    if (decides(solver)) {
        const struct verdict verdict = weigh_group(group, service->last_solve, service->last_solve);
        decision = (struct decision){verdict.gain > 1, precond_index(verdict.best), 0};
        if (verdict.best != present)
            add_to_account(solver,
                           "%s took %.0f iterations in a solve, so moved to %s, predicted to be %.1f times as fast",
                           present->name, service->last_solve, verdict.best->name, verdict.gain);
    }
    TRY(share(solver, &decision));
    return decision.changes ? change_preconditioner(group, precond_at(decision.precond)) : STARCG_OK;
}

/* Only a run that is on its first way to the tolerance is reviewed. */
static bool has_checkpoints(const struct group *group)
{
    bool all = is_open_to_review(group->solver) && group->method->resume != NULL;
    for (int32_t i = 0; i < group->count; i++)
        all = all && (!group->runs[i].active ||
                      (!group->tests[i].rewound && group->tests[i].runs == 1 && isnan(group->errors[i].estimate)));
    return all;
}

/* A run whose length is foreseen is left alone until it takes markedly longer. */
static int64_t next_checkpoint(const struct group *group, int64_t done)
{
    const starcg_solver *const solver = group->solver;
    const struct setup *const setup = &solver->setup;
    const struct service *const service = &setup->automatic.service;
    const double cheap = FIRST_SHARE * least_rival_seconds(solver, columns_of(group)) /
                         costs_of(solver, setup->precond, columns_of(group)).iteration;
    const double foreseen = service->last_solve > 0 ? service->last_solve : foreseen_iterations(solver);
    const double count = fmax(fmax(cheap, SPACING * fmax((double)done, foreseen)),
                              setup->m->facts.pointwise ? FEWEST_POINTWISE : FEWEST);
    return count < INT32_MAX ? (int64_t)ceil(count) : INT64_MAX;
}

static void stop_runs_at(struct group *group, int64_t checkpoint)
{
    for (int32_t i = 0; i < group->count; i++) {
        const struct convergence_test *const test = &group->tests[i];
        if (group->runs[i].active)
            group->runs[i].max_iterations =
                test->run_start + min64(checkpoint, test->criterion.max_iterations - test->run_start);
    }
}

/* Marks the columns that have stopped at the checkpoint, and says whether there are any. */
static bool find_waiting(const struct group *group, bool *waiting)
{
    bool any = false;
    for (int32_t i = 0; i < group->count; i++) {
        const struct column_run *const run = &group->runs[i];
        waiting[i] =
            run->active && run->stop == STOP_LIMIT && run->iterations < group->tests[i].criterion.max_iterations;
        any = any || waiting[i];
    }
    return any;
}

/* The scaled residual is not recorded. If it alone keeps the run going, it is taken to have fallen at the same rate. */
static double iterations_to_goal(const struct column_run *run, int64_t start)
{
    const struct history *const history = run->history;
    const int64_t done = history->count - start;
    const double rate = history_rate(history, start),
                 residual = history->residuals[history_best(history, history->count - done / 2, history->count)],
                 goal = history_relative(history, fmax(run->goal.relative, run->goal.absolute));
    if (residual > goal)
        return log(residual / goal) / rate;
    return isfinite(run->goal.scaled) ? log(run->scaled_rr / run->goal.scaled) / 2 / rate - (double)done : 0;
}

/* The iterations that the slowest column still needs. It is 0 if a column is in trouble, which its run must be left to
 * diagnose. */
static double forecast(const struct group *group, const bool *waiting)
{
    double most = 0;
    for (int32_t i = 0; i < group->count; i++) {
        const struct column_run *const run = &group->runs[i];
        const struct convergence_test *const test = &group->tests[i];
        if (run->active &&
            (run->stop >= STOP_CURVATURE || passed_through_nullspace(&test->criterion, run, test->run_start)))
            return 0;
        if (waiting[i])
            most = fmax(most, iterations_to_goal(run, test->run_start));
    }
    return most;
}

static struct decision decide_at(const struct group *group, const bool *waiting, int64_t done)
{
    starcg_solver *const solver = group->solver;
    const struct precond_type *const present = solver->setup.precond;
    const double remaining = fmin(forecast(group, waiting), FARTHEST * (double)done);
    const struct verdict verdict =
        remaining > 0 ? weigh_group(group, remaining, (double)done + remaining) : (struct verdict){present, 1};
    if (verdict.best != present)
        add_to_account(solver,
                       "after %" PRId64 " iterations %s seemed to need %.0f more, so moved to %s, predicted to be "
                       "%.1f times as fast",
                       done, present->name, remaining, verdict.best->name, verdict.gain);
    return (struct decision){verdict.gain > 1, precond_index(verdict.best), next_checkpoint(group, done)};
}

static starcg_status iterate_to_decision(struct group *group, struct decision *decision)
{
    starcg_solver *const solver = group->solver;
    struct krylov *const k = &solver->setup.krylov;
    bool waiting[MAX_COLUMNS] = {false};
    decision->checkpoint = decides(solver) ? next_checkpoint(group, 0) : 0;
    TRY(share(solver, decision));
    stop_runs_at(group, decision->checkpoint);
    TRY(krylov_start(k, group->method, group->runs));
    for (;;) {
        TRY(krylov_iterate(k, group->method, group->runs, group->monitor));
        if (!find_waiting(group, waiting) || group->monitor->stopped || group->monitor->stalled)
            return STARCG_OK;
        if (decides(solver))
            *decision = decide_at(group, waiting, decision->checkpoint);
        TRY(share(solver, decision));
        if (decision->changes)
            return STARCG_OK;
        stop_runs_at(group, decision->checkpoint);
        TRY(krylov_extend(k, group->method, waiting, group->runs));
    }
}

starcg_status run_under_review(struct group *group, bool *changed)
{
    struct krylov *const k = &group->solver->setup.krylov;
    struct decision decision = {0};
    bool waiting[MAX_COLUMNS] = {false};
    *changed = false;
    if (!has_checkpoints(group)) {
        TRY(krylov_start(k, group->method, group->runs));
        return krylov_iterate(k, group->method, group->runs, group->monitor);
    }
    TRY(iterate_to_decision(group, &decision));
    stop_runs_at(group, INT64_MAX);
    find_waiting(group, waiting);
    for (int32_t i = 0; i < group->count; i++)
        group->runs[i].stop = waiting[i] ? STOP_NONE : group->runs[i].stop; /* a checkpoint is no outcome */
    if (!(*changed = decision.changes))
        return STARCG_OK;
    TRY(krylov_finish(k, group->method));
    return change_preconditioner(group, precond_at(decision.precond));
}

/* What Jacobi took in place of a preconditioner that failed is charged to that one. */
void note_solved_group(const struct group *group)
{
    struct setup *const setup = &group->solver->setup;
    struct service *const service = &setup->automatic.service;
    double iterations = 0;
    for (int32_t i = 0; i < group->count; i++) {
        const struct history *const history = &group->results[i].history;
        iterations = fmax(iterations, (double)(history->count - (has_fallen_back(setup) ? 0 : history->abandoned)));
    }
    service->columns += group->count;
    service->total += iterations;
    service->step += iterations;
    if (iterations == 0 || group->solver->options.iterations >= 0)
        return;
    service->last_solve = iterations;
    service->fresh_solve = service->steps == 0 ? iterations : service->fresh_solve;
}
