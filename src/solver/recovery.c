#include "solver/recovery.h"

#include <math.h>

#include "base/error.h"
#include "solver/compatibility.h"
#include "solver/diagnosis.h"
#include "solver/estimate.h"
#include "solver/iterates.h"
#include "solver/operators.h"

/* A factor between two residuals. */
static const double FAR = 100;

/* Under Jacobi or the solver's own scaling, some diagonal entry of a definite matrix is at least 1. */
double known_norm(const struct group *group)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    return group->method->matrices & DEFINITE && group->solver->preconditioning == NULL && k->m->facts.pointwise &&
           (k->m->facts.weighted || k->a->stored != NULL);
}

static bool stopped_on_curvature(const struct column_run *run)
{
    return run->active && (run->stop == STOP_FLAT || run->stop == STOP_CURVATURE);
}

/* Has a method whose breakdowns are not to be trusted hand over to one that repeats the run. */
static void doubt_breakdowns(struct group *group)
{
    const struct krylov_method *const checker = group->method->checks_breakdown;
    for (int32_t i = 0; checker != NULL && i < group->count; i++) {
        struct column_run *const run = &group->runs[i];
        if (!stopped_on_curvature(run))
            continue;
        if (!group->tests[i].criterion.fixed)
            rewind_column(group, i, group->start_x);
        group->tests[i].runs--;
        run->stop = STOP_NONE;
        group->method = checker;
    }
}

static bool jacobi_can_take_over(const struct group *group)
{
    const starcg_solver *const solver = group->solver;
    const struct diagonal *const diagonal = source_diagonal(solver);
    const bool differs =
        solver->setup.precond == &precond_none ? !is_constant(diagonal) : solver->setup.precond != &precond_jacobi;
    return differs && !has_fallen_back(&solver->setup) && diagonal->values != NULL && solver->options.iterations < 0 &&
           !group->monitor->stopped;
}

/* Whether Jacobi should have the last word on a direction, since the preconditioner may have made it look flat. An
 * indefinite A is no such doubt. But it spoils a preconditioner that was built from it, so auto drops that. */
static bool needs_second_opinion(const struct group *group, int32_t i, const struct evidence *evidence)
{
    const starcg_solver *const solver = group->solver;
    if (!jacobi_can_take_over(group) || evidence->proved)
        return false;
    if (evidence->direction == DIRECTION_INDEFINITE)
        return group->monitor->patience > 0 && solver->preconditioning == NULL;
    return evidence->direction == DIRECTION_ROUNDED || !reached_rounding(&group->tests[i], evidence, &group->runs[i]);
}

static void go_back_to_guess(struct group *group, int32_t i)
{
    rewind_column(group, i, group->first_x);
    error_test_start(&group->errors[i]);
    group->origins[i] = ORIGIN_GUESS;
}

/* Along a direction with positive curvature, every step has brought x nearer. Along any other, x may have grown without
 * bound, and so may one that Jacobi has inherited. */
static starcg_status meet_flat_direction(struct group *group, int32_t i, bool *blames_preconditioner)
{
    struct convergence_test *const test = &group->tests[i];
    struct column_run *const run = &group->runs[i];
    struct evidence evidence;
    TRY(examine_direction(group, i, &evidence));
    const bool curved = evidence.direction == DIRECTION_CURVED;
    if (curved && test->criterion.singular && !reached_rounding(test, &evidence, run)) {
        test->criterion.singular = false;
        test->idle_runs = 0;
        run->stop = STOP_NONE;
    } else if (needs_second_opinion(group, i, &evidence)) {
        *blames_preconditioner = true;
        if (!curved)
            go_back_to_guess(group, i);
    } else if (group->origins[i] == ORIGIN_INHERITED) {
        go_back_to_guess(group, i);
        convergence_start_over(test);
        run->stop = STOP_NONE;
    } else {
        convergence_breakdown(test, &evidence, run);
        error_test_start(&group->errors[i]);
        rewind_column(group, i, group->start_x);
    }
    return STARCG_OK;
}

/* A built-in preconditioner that turns out indefinite, or overflows, is a symptom of the matrix. A user's is the cause.
 */
static starcg_status meet_breakdown(struct group *group, int32_t i, bool *blames_preconditioner)
{
    const struct column_run *const run = &group->runs[i];
    if (!run->active || group->tests[i].criterion.fixed || group->tests[i].rewound)
        return STARCG_OK;
    if (stopped_on_curvature(run))
        return meet_flat_direction(group, i, blames_preconditioner);
    if ((run->stop != STOP_PRECONDITIONER && run->stop != STOP_NOT_FINITE) || !jacobi_can_take_over(group) ||
        group->solver->setup.precond == &precond_user)
        return STARCG_OK;
    *blames_preconditioner = true;
    if (run->stop == STOP_NOT_FINITE)
        rewind_column(group, i, group->start_x);
    return STARCG_OK;
}

/* Begins a new attempt on the active columns. */
static starcg_status start_over(struct group *group, double (*sums)[SUM_SLOTS])
{
    TRY(krylov_measure(&group->solver->setup.krylov, true, sums));
    for (int32_t i = 0; i < group->count; i++)
        if (group->runs[i].active) {
            convergence_start_over(&group->tests[i]);
            history_abandon(group->runs[i].history, group->method->records, sums[i][SUM_RESIDUAL]);
            group->runs[i].stop = STOP_NONE;
            group->runs[i].top = known_norm(group);
        }
    return STARCG_OK;
}

static void inherit_x(struct group *group)
{
    for (int32_t i = 0; i < group->count; i++)
        if (group->origins[i] == ORIGIN_OWN)
            group->origins[i] = ORIGIN_INHERITED;
}

starcg_status go_on_after_change(struct group *group, double (*sums)[SUM_SLOTS])
{
    inherit_x(group);
    TRY(start_over(group, sums));
    for (int32_t i = 0; i < group->count; i++)
        group->tests[i].criterion.singular = group->solver->setup.m->facts.singular;
    return STARCG_OK;
}

static starcg_status hand_over_to_jacobi(struct group *group, const char *failure, double (*sums)[SUM_SLOTS])
{
    TRY(fall_back(group->solver, failure));
    group->monitor->patience = 0;
    group->monitor->stalled = false;
    return start_over(group, sums);
}

/* A run can pass through the nullspace with no direction quite flat. x is then a null vector, and b - Ax is far from
 * what the recurrence says. The Ritz values show that, unless the preconditioner magnifies the nullspace. */
static starcg_status has_blown_up(struct group *group, int32_t i, const double *sums, bool *blown_up)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    const struct convergence_test *const test = &group->tests[i];
    const struct column_run *const run = &group->runs[i];
    const struct history *const history = run->history;
    *blown_up = false;
    if (!run->active || (run->stop != STOP_SMALL && run->stop != STOP_LIMIT) || test->criterion.fixed ||
        test->rewound || history->kind != RECORDS_LANCZOS || goal_is_met(&test->goal, sums))
        return STARCG_OK;
    const double residual = history_relative(history, sums[SUM_RESIDUAL]);
    const bool by_ritz =
                   passed_through_nullspace(&test->criterion, run, test->run_start) &&
                   FAR * residual > history->residuals[last_sound_iteration(&test->criterion, run, test->run_start)],
               by_drift = !k->m->facts.pointwise && !test->criterion.single &&
                          residual > FAR * fmax(history->residuals[history->count], test->criterion.rtol);
    if (!by_ritz && !by_drift)
        return STARCG_OK;
    TRY(know_holds(group->solver));
    if (group->solver->holds.contrast >= FLAT_CONTRAST)
        return STARCG_OK;
    copy_vector_column(&k->layout, i, k->x, k->work[DIRECTION]);
    *blown_up = by_ritz;
    return by_ritz ? STARCG_OK : is_null_direction(group, i, blown_up);
}

starcg_status recover_from_run(struct group *group, double (*sums)[SUM_SLOTS])
{
    bool broke_down = false, troubled = group->monitor->stalled;
    TRY(krylov_measure(&group->solver->setup.krylov, true, sums));
    for (int32_t i = 0; i < group->count; i++) {
        bool blown_up = false;
        TRY(has_blown_up(group, i, sums[i], &blown_up));
        if (blown_up)
            group->runs[i].stop = STOP_FLAT;
        troubled = troubled || (group->runs[i].active && group->runs[i].stop >= STOP_CURVATURE);
    }
    if (!troubled)
        return STARCG_OK;
    doubt_breakdowns(group);
    for (int32_t i = 0; i < group->count; i++)
        TRY(meet_breakdown(group, i, &broke_down));
    if (!broke_down && (!group->monitor->stalled || group->monitor->stopped))
        return krylov_measure(&group->solver->setup.krylov, true, sums);
    inherit_x(group);
    return hand_over_to_jacobi(group, broke_down ? "broke down" : "stalled", sums);
}

/* If the recurrence reaches its goal and b - Ax does not follow, the rounding of Ax is at fault. */
static bool failed_by_preconditioner(const struct convergence_test *test, const struct column_run *run)
{
    return test->outcome == STARCG_BREAKDOWN || (test->outcome == STARCG_STAGNATED && run->stop != STOP_SMALL);
}

static bool is_indefinite(const struct convergence_test *test, const struct column_run *run)
{
    (void)run;
    return test->outcome == STARCG_INDEFINITE_MATRIX;
}

static bool is_indefinite_by_rounding(const struct convergence_test *test, const struct column_run *run)
{
    return is_indefinite(test, run) && test->rounded;
}

typedef bool failure_test(const struct convergence_test *, const struct column_run *);

static bool has_failed(const struct group *group, int32_t i, failure_test *failed)
{
    return !group->monitor->stopped && !group->runs[i].active && !group->tests[i].criterion.fixed &&
           failed(&group->tests[i], &group->runs[i]);
}

static bool any_has_failed(const struct group *group, failure_test *failed)
{
    bool any = false;
    for (int32_t i = 0; i < group->count; i++)
        any = any || has_failed(group, i, failed);
    return any;
}

static void activate_failed(struct group *group, failure_test *failed)
{
    for (int32_t i = 0; i < group->count; i++)
        if (has_failed(group, i, failed))
            group->runs[i].active = true;
}

/* Says what the rounding has done, and whether the successor has room on every rank to take over. */
static starcg_status excuse_rounding(starcg_solver *solver, const struct krylov_method *successor, bool *has_room)
{
    bool lacks_room = check_successor(solver, successor) != STARCG_OK;
    TRY(ranks_any(ranks_of(solver), &lacks_room));
    *has_room = !lacks_room;
    snprintf(solver->setup.method_warning, sizeof solver->setup.method_warning,
             "the matrix is singular but for the rounding of its entries, which has left it slightly indefinite%s%s%s",
             lacks_room ? "; " : ", so ", successor->name,
             lacks_room ? " had no memory left to take over, but --method auto reserves that" : " took over");
    return STARCG_OK;
}

/* A singular matrix whose entries were rounded is as likely to be slightly indefinite as definite. Whoever asks for CG
 * on it means no other matrix, so the method changes even then. */
static starcg_status change_method(struct group *group, bool *changed)
{
    const struct krylov_method *const successor = indefinite_method_of(group->solver);
    const bool asked = method_at(group->solver->options.method) != NULL;
    failure_test *const failed = asked ? is_indefinite_by_rounding : is_indefinite;
    *changed = successor != NULL && group->method != successor && any_has_failed(group, failed);
    if (*changed && asked)
        TRY(excuse_rounding(group->solver, successor, changed));
    if (!*changed)
        return STARCG_OK;
    activate_failed(group, failed);
    for (int32_t i = 0; i < group->count; i++)
        group->errors[i].suspect = group->runs[i].active && group->tests[i].rounded;
    group->solver->setup.method = group->method = successor;
    return STARCG_OK;
}

starcg_status revive_columns(struct group *group, double (*sums)[SUM_SLOTS], bool *revived)
{
    *revived = group->monitor->patience > 0 && any_has_failed(group, failed_by_preconditioner);
    if (*revived) {
        activate_failed(group, failed_by_preconditioner);
        return hand_over_to_jacobi(group, "stagnated", sums);
    }
    TRY(change_method(group, revived));
    return *revived ? start_over(group, sums) : STARCG_OK;
}
