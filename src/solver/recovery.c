#include "solver/recovery.h"

#include <math.h>

#include "base/error.h"
#include "solver/compatibility.h"
#include "solver/operators.h"
#include "solver/scaling.h"
#include "sparse/floating.h"

static starcg_status make_vector(struct setup *setup, block_vector *vector)
{
    if (*vector == NULL)
        *vector = block_vector_create(&setup->krylov.pool, &setup->krylov.layout);
    return setup->krylov.pool.status;
}

starcg_status copy_x(struct setup *setup, block_vector *vector, block_vector *copy)
{
    TRY(make_vector(setup, vector));
    copy_vector(&setup->krylov.layout, setup->krylov.x, *copy = *vector);
    return STARCG_OK;
}

static void rewind_column(const struct group *group, int32_t i, block_vector to)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    copy_vector_column(&k->layout, i, to, k->x);
}

/* Under Jacobi or the solver's own scaling, some diagonal entry of a definite matrix is at least 1. */
double known_norm(const struct group *group)
{
    const struct krylov *const k = &group->solver->setup.krylov;
    return group->method->matrices & DEFINITE && group->solver->preconditioning == NULL && k->m->facts.pointwise &&
           (k->m->facts.weighted || k->a->stored != NULL);
}

/* A run that stops on a flat direction leaves it in the first work vector. Its product is formed anew, since later
 * steps may have left that undefined in a column that had stopped. */
static starcg_status measure_flat(const struct group *group, int32_t i, struct flat *flat)
{
    starcg_solver *const solver = group->solver;
    struct krylov *const k = &solver->setup.krylov;
    const double norm =
        solver->diagonal.values != NULL ? fabs(solver_scale(solver)) * solver->diagonal.largest : group->runs[i].top;
    double p[MAX_COLUMNS][SUM_SLOTS], q[MAX_COLUMNS][SUM_SLOTS], x[MAX_COLUMNS][SUM_SLOTS] = {{0}};
    TRY(krylov_multiply(k, k->work[DIRECTION]));
    TRY(krylov_square(k, k->work[DIRECTION], p));
    TRY(krylov_square(k, k->work[PRODUCT], q));
    if (group->start_x != NULL)
        TRY(krylov_square(k, group->start_x, x));
    *flat = (struct flat){q[i][0] == 0 ? 0 : sqrt(q[i][0] / p[i][0]) / norm,
                          norm * sqrt(x[i][0] / group->tests[i].b_square), !type_is_single(solver->setup.type)};
    if (flat->sure || solver->matrix->matrix_free != NULL)
        return STARCG_OK;
    struct floating_part part = {0, 0};
    const starcg_status status =
        find_floating_part(solver->matrix, group->type, open_vector(group->type, &group->b[i]), &part);
    close_vector(&group->b[i]);
    flat->sure = part.rows > 0;
    return status;
}

static bool stopped_on_curvature(const struct column_run *run)
{
    return run->active && (run->stop == STOP_FLAT || run->stop == STOP_CURVATURE);
}

static starcg_status rewind_breakdowns(struct group *group)
{
    for (int32_t i = 0; i < group->count; i++) {
        struct column_run *const run = &group->runs[i];
        struct flat flat = {0, 0, false};
        if (!stopped_on_curvature(run) || group->tests[i].criterion.fixed || group->tests[i].rewound)
            continue;
        if (run->stop == STOP_FLAT)
            TRY(measure_flat(group, i, &flat));
        convergence_breakdown(&group->tests[i], flat, run);
        rewind_column(group, i, group->start_x);
    }
    return STARCG_OK;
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

/* Negative curvature shows that A is indefinite. That spoils a preconditioner built from A, but not one built from
 * another, definite matrix, which the method for indefinite matrices can go on with. */
static bool blames_preconditioner(const struct group *group, const struct column_run *run)
{
    if (run->stop == STOP_CURVATURE && group->solver->preconditioning != NULL)
        return false;
    return run->stop >= STOP_CURVATURE && run->stop <= STOP_NOT_FINITE;
}

/* How the preconditioner failed in the last run, if Jacobi can take over; else NULL. */
static const char *find_failure(const struct group *group)
{
    if (group->monitor->patience == 0 || group->monitor->stopped)
        return NULL;
    for (const struct column_run *run = group->runs; run < group->runs + group->count; run++)
        if (run->active && blames_preconditioner(group, run))
            return "broke down";
    return group->monitor->stalled ? "stalled" : NULL;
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

static starcg_status hand_over_to_jacobi(struct group *group, const char *failure, double (*sums)[SUM_SLOTS])
{
    TRY(fall_back(group->solver, failure));
    group->monitor->patience = 0;
    group->monitor->stalled = false;
    return start_over(group, sums);
}

/* After a failure, the columns go back to their guess, so that Jacobi ends as it would have alone. */
starcg_status recover_from_run(struct group *group, double (*sums)[SUM_SLOTS])
{
    doubt_breakdowns(group);
    const char *const failure = find_failure(group);
    if (failure == NULL) {
        TRY(rewind_breakdowns(group));
        return krylov_measure(&group->solver->setup.krylov, true, sums);
    }
    for (int32_t i = 0; i < group->count; i++)
        if (group->runs[i].active)
            rewind_column(group, i, group->first_x);
    return hand_over_to_jacobi(group, failure, sums);
}

static bool activate_failed(struct group *group, starcg_outcome outcome)
{
    bool any = false;
    for (int32_t i = 0; !group->monitor->stopped && i < group->count; i++)
        if (!group->runs[i].active && group->tests[i].outcome == outcome && !group->tests[i].criterion.fixed)
            any = group->runs[i].active = true;
    return any;
}

starcg_status revive_columns(struct group *group, double (*sums)[SUM_SLOTS], bool *revived)
{
    const struct krylov_method *const successor = indefinite_method_of(group->solver);
    *revived = group->monitor->patience > 0 &&
               (activate_failed(group, STARCG_STAGNATED) || activate_failed(group, STARCG_BREAKDOWN));
    if (*revived)
        return hand_over_to_jacobi(group, "stagnated", sums);
    *revived = successor != NULL && group->method != successor && activate_failed(group, STARCG_INDEFINITE_MATRIX);
    if (!*revived)
        return STARCG_OK;
    group->solver->setup.method = group->method = successor;
    return start_over(group, sums);
}

starcg_status keep_best_x(struct group *group, int32_t i, bool x_is_zero, double *rr)
{
    struct setup *const setup = &group->solver->setup;
    struct kept_x *const best = &group->best[i];
    const starcg_outcome outcome = group->tests[i].outcome;
    const bool better = !best->known || *rr < best->rr;
    if (group->method->matrices & DEFINITE || group->tests[i].criterion.fixed)
        return STARCG_OK;
    if (group->runs[i].active && better) {
        *best = (struct kept_x){true, x_is_zero, *rr};
        if (x_is_zero)
            return STARCG_OK;
        TRY(make_vector(setup, &setup->best));
        copy_vector_column(&setup->krylov.layout, i, setup->krylov.x, setup->best);
    } else if (!group->runs[i].active && !better && outcome != STARCG_CONVERGED) {
        rewind_column(group, i, best->is_zero ? NULL : setup->best);
        *rr = best->rr;
    }
    return STARCG_OK;
}
