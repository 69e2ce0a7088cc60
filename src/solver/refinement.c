#include "solver/refinement.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "solver/confirm.h"
#include "solver/diagnosis.h"
#include "solver/doubt.h"
#include "solver/iterates.h"
#include "solver/scaling.h"

/* The correction's residual falls by the condition number and this factor, and by at least the next; in a small system,
 * the last. */
static const double DEPTH_MARGIN = 100, LEAST_DEPTH = 1e3, FULL_DEPTH = 1e12;

/* A correction below this share of the target is not worth another round. */
static const double NEGLIGIBLE = 0.01;

/* From this product of epsilon and the contrast on, a flat direction may be a soft mode and not the nullspace. */
static const double FLAT_SOFTNESS = 1e-3;

/* From this product of epsilon and the condition number on, the method cannot see the softest modes. */
static const double HOPELESS = 0.03;

enum { MAX_CORRECTIONS = 8 };

struct round {
    struct column_run runs[MAX_COLUMNS];
    struct caller_vector residuals[MAX_COLUMNS];
    int64_t starts[MAX_COLUMNS]; /* the iterations before it */
    double x_norms[MAX_COLUMNS];
    bool resolved[MAX_COLUMNS];
    struct singularity singularity;
};

/* Takes the column's residual, and sets up its run unless that residual settles the doubt. */
static starcg_status plan_column(struct group *group, int32_t i, struct round *round)
{
    const starcg_solver *const solver = group->solver;
    struct error_test *const error = &group->errors[i];
    struct criterion *const criterion = &group->tests[i].criterion;
    const struct column_run *const outer = &group->runs[i];
    struct residual_squares squares;
    round->residuals[i] = (struct caller_vector){
        .elements = allocate(own_rows(solver->matrix), type_size(double_type(type_parts(group->type)))),
        .factor = {1, 1}};
    if (round->residuals[i].elements == NULL)
        return STARCG_NO_MEMORY;
    TRY(exact_residual(solver, group->type, &group->b[i], &group->x[i], round->residuals[i].elements, &squares));
    if (isnan(error->hidden))
        error->hidden = sqrt(squares.held) / round->x_norms[i];
    if (squares.plain == 0 && squares.scaled == 0) {
        error->estimate = 0;
        error->measured = true;
        error->suspect = false;
    }
    TRY(find_singularity(group, i, &round->singularity));
    if (!needs_measuring(group, i, round->singularity.floats))
        return STARCG_OK;
    error->condition = fmax(error->condition, history_condition(outer->history));
    if (solver->options.max_iterations < 0)
        criterion->max_iterations = outer->iterations + default_iteration_limit(solver);
    error->decided = error->decided || error_in_doubt(error) || fails_only_scaled(&group->tests[i]);
    error->cut_short = outer->iterations >= criterion->max_iterations;
    const double depth =
        fmin(fmax(DEPTH_MARGIN * fmax(error->contrast, error->condition), is_small(solver) ? FULL_DEPTH : LEAST_DEPTH),
             1 / DBL_EPSILON);
    round->starts[i] = outer->iterations;
    round->runs[i] = (struct column_run){
        .active = !error->cut_short,
        .goal = {-1, squares.plain / depth / depth, criterion->scaled_too ? squares.scaled / depth / depth : INFINITY},
        .rr = squares.plain,
        .iterations = outer->iterations,
        .max_iterations = criterion->max_iterations,
        .rounding = strict_rounding(criterion),
        .top = outer->top,
        .history = outer->history};
    return STARCG_OK;
}

static bool any_active(const struct round *round)
{
    bool any = false;
    for (int32_t i = 0; i < MAX_COLUMNS; i++)
        any = any || round->runs[i].active;
    return any;
}

/* Solves for the active columns' corrections, in place of their x. */
static starcg_status run_round(struct group *group, struct round *round)
{
    struct krylov *const k = &group->solver->setup.krylov;
    const int64_t patience = group->monitor->patience;
    TRY(load_vectors(&k->layout, double_type(type_parts(group->type)), round->residuals, k->r));
    for (int32_t i = 0; i < group->count; i++)
        if (round->runs[i].active)
            rewind_column(group, i, NULL);
    group->monitor->patience = 0;
    TRY(krylov_start(k, group->method, round->runs));
    TRY(krylov_iterate(k, group->method, round->runs, group->monitor));
    TRY(krylov_finish(k, group->method));
    group->monitor->patience = patience;
    for (int32_t i = 0; i < group->count; i++) {
        history_restart(group->runs[i].history);
        group->runs[i].iterations = group->runs[i].history->count;
    }
    return STARCG_OK;
}

/* Whether a direction that the run found flat is more likely in the nullspace than a soft mode. */
static bool may_be_singular(const struct group *group, int32_t i, const struct singularity *singularity, bool gapless)
{
    const struct error_test *const error = &group->errors[i];
    const double span = fmin(group->solver->diagonal.largest / group->solver->diagonal.smallest, WIDE_DIAGONAL);
    if (singularity->floats)
        return error->epsilon * error->contrast < FLAT_SOFTNESS;
    return !gapless && !group->tests[i].criterion.single && error->contrast < FLAT_CONTRAST / 100 &&
           singularity->rounding * fmax(error->contrast, span / 100) < FLAT_SOFTNESS;
}

/* A singular system's residual has a part in the nullspace, of the size of b's rounding. A run that gets down to that
 * breaks down, and is repeated up to its least residual. */
static starcg_status solve_for_corrections(struct group *group, struct round *round)
{
    struct round replay = *round;
    TRY(run_round(group, round));
    TRY(ranks_any(ranks_of(group->solver), &group->monitor->stopped));
    for (int32_t i = 0; i < group->count; i++) {
        const struct column_run *const run = &round->runs[i];
        struct error_test *const error = &group->errors[i];
        if (!run->active)
            continue;
        const struct criterion *const criterion = &group->tests[i].criterion;
        const bool gapless = criterion->balanced && !has_gap(criterion, run, round->starts[i]),
                   met_nullspace = (run->stop >= STOP_CURVATURE && run->stop != STOP_NOT_FINITE) ||
                                   passed_through_nullspace(criterion, run, round->starts[i]);
        const bool repeats = met_nullspace && may_be_singular(group, i, &round->singularity, gapless),
                   blind = (met_nullspace && criterion->single) ||
                           (gapless && error->epsilon * history_condition(run->history) > HOPELESS);
        replay.runs[i].iterations = run->iterations;
        replay.runs[i].max_iterations =
            run->iterations + max64(last_sound_iteration(criterion, run, round->starts[i]) - round->starts[i], 1);
        replay.runs[i].active = repeats && replay.runs[i].max_iterations <= run->max_iterations;
        round->resolved[i] = repeats ? replay.runs[i].active : run->stop == STOP_SMALL && !blind;
        error->cut_short = !round->resolved[i] && (repeats || run->stop == STOP_LIMIT);
    }
    return any_active(&replay) && !group->monitor->stopped ? run_round(group, &replay) : STARCG_OK;
}

/* Says whether to add a correction of this relative size. Where the contrast is beyond the arithmetic, the rounded
 * matrix holds its stiff parts more firmly than the true one, and the correction understates the error. */
static bool judge_correction(struct error_test *error, double size, bool resolved)
{
    const double previous = error->corrections > 0 ? error->estimate : INFINITY,
                 most = size * fmax(1, 10 * error->epsilon * error->contrast);
    if (error->cut_short && size <= error->target && !error_in_doubt(error)) /* the estimate stands */
        return false;
    if (!resolved || !isfinite(size)) {
        error->estimate = fmin(fmax(size, error->epsilon * fmax(error->contrast, error->condition)), 1);
        error->suspect = true;
        error->measured = !error->cut_short;
        return false;
    }
    error->measured =
        most <= NEGLIGIBLE * error->target || 2 * size > previous || error->corrections == MAX_CORRECTIONS;
    error->estimate = error->measured && most > error->target ? most : size;
    error->corrections += !error->measured;
    error->suspect = false;
    return !error->measured;
}

static starcg_status refine(struct group *group, struct round *round, bool *corrected)
{
    struct setup *const setup = &group->solver->setup;
    struct krylov *const k = &setup->krylov;
    double sums[MAX_COLUMNS][SUM_SLOTS];
    TRY(store_x(group));
    TRY(krylov_square(k, k->x, sums));
    for (int32_t i = 0; i < group->count; i++) {
        round->x_norms[i] = sqrt(sums[i][0]);
        if (group->in_range[i] && may_need_measuring(group, i))
            TRY(plan_column(group, i, round));
    }
    if (!any_active(round))
        return STARCG_OK;
    TRY(copy_x(setup, &setup->start, &group->start_x));
    for (int32_t i = 0; i < group->count; i++)
        group->correcting[i] = round->runs[i].active;
    TRY(solve_for_corrections(group, round));
    memset(group->correcting, 0, sizeof group->correcting);
    TRY(krylov_square(k, k->x, sums));
    for (int32_t i = 0; i < group->count; i++) {
        if (!round->runs[i].active)
            continue;
        if (group->monitor->stopped ||
            !judge_correction(&group->errors[i], sqrt(sums[i][0]) / round->x_norms[i], round->resolved[i])) {
            rewind_column(group, i, group->start_x);
            continue;
        }
        add_vector_column(&k->layout, i, (starcg_scalar){1, 0}, group->start_x, k->x);
        if (group->tests[i].outcome == STARCG_CONVERGED)
            convergence_start_over(&group->tests[i]);
        else
            group->tests[i].at_floor = true;
        group->runs[i].stop = STOP_NONE;
        group->best[i].known = false;
        *corrected = group->runs[i].active = true;
    }
    return STARCG_OK;
}

starcg_status refine_doubtful_columns(struct group *group, bool *corrected)
{
    struct round round = {0};
    bool wanted = false;
    *corrected = false;
    for (int32_t i = 0; i < group->count; i++)
        wanted = wanted || may_need_measuring(group, i);
    if (!wanted || group->monitor->stopped || group->solver->matrix->matrix_free != NULL)
        return STARCG_OK;
    const starcg_status status = refine(group, &round, corrected);
    for (int32_t i = 0; i < group->count; i++)
        free(round.residuals[i].elements);
    return status;
}
