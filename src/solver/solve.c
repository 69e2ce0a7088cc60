/* A solve: load b, then iterate and check b - Ax in turn until each column has its outcome. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "solver/automatic.h"
#include "solver/confirm.h"
#include "solver/convergence_test.h"
#include "solver/dirichlet.h"
#include "solver/needs.h"
#include "sparse/floating.h"
#include "starcg/operations.h"

/* Columns that are solved together. Those past `count` are zero. */
struct group {
    starcg_solver *solver;
    starcg_type type;
    enum method_choice method;
    int32_t count;
    struct column_result *results;
    struct monitor *monitor;
    struct caller_vector b[MAX_COLUMNS], guess[MAX_COLUMNS], x[MAX_COLUMNS];
    struct convergence_test tests[MAX_COLUMNS];
    struct cg_run runs[MAX_COLUMNS];
    bool in_range[MAX_COLUMNS];
};

static struct caller_vector column_of(starcg_type type, struct columns all, int64_t column, struct factor factor)
{
    const int64_t first = column * all.stride;
    return (struct caller_vector){all.elements != NULL ? (char *)all.elements + (size_t)first * type_size(type) : NULL,
                                  all.handle, first, factor};
}

static starcg_status check_finite(const starcg_solver *solver, starcg_type type, struct columns all, const char *name,
                                  int64_t column, double *largest)
{
    const struct caller_vector vector = column_of(type, all, column, factor_of(0, false));
    TRY(measure_vector(type, &vector, own_rows(solver->matrix), largest));
    if (isfinite(*largest))
        return STARCG_OK;
    const void *const elements = open_vector(type, &vector);
    int64_t row = 0;
    while (row + 1 < own_rows(solver->matrix) &&
           isfinite(hypot(vector_element(type, elements, row).re / 2, vector_element(type, elements, row).im / 2)))
        row++;
    close_vector(&vector);
    return FAIL(STARCG_INVALID, "%s is not finite in row %" PRId64 " of column %" PRId64, name,
                map_of(solver->matrix)->first + row + 1, column + 1);
}

/* Checks every column before any x is written, and notes its largest element. */
static starcg_status check_vectors(const starcg_solver *solver, const struct system *system, double *b_sizes)
{
    for (int64_t column = 0; column < system->columns; column++) {
        double size = 0;
        TRY(check_finite(solver, system->type, system->b, "b", column, &b_sizes[column]));
        if (system->guessed)
            TRY(check_finite(solver, system->type, system->x, "the guess", column, &size));
    }
    return ranks_combine(ranks_of(solver), b_sizes, (int32_t)system->columns, COMBINE_MAX);
}

/* Scales b to a largest element near 1. For b = 0 the answer is 0, whatever the guess. */
static void describe_column(struct group *group, int32_t i, const struct system *system, int64_t column, double b_size)
{
    const int32_t exponent = b_size > 0 ? ilogb(b_size) : 0, x_exponent = exponent - solver_exponent(group->solver);
    group->b[i] = column_of(system->type, system->b, column, factor_of(-exponent, group->solver->diagonal.negative));
    group->x[i] = column_of(system->type, system->x, column, factor_of(x_exponent, false));
    if (system->guessed && b_size > 0)
        group->guess[i] = column_of(system->type, system->x, column, factor_of(-x_exponent, false));
}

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
                              .balanced = !solver_tests_scaled(solver) || solver->setup.cg.jacobi ||
                                          cg_stores_z(&solver->setup.cg),
                              .singular = solver->setup.cg.built_in != NULL && solver->setup.precond.hierarchy.singular,
                              .max_iterations = options->iterations >= 0 ? options->iterations : limit};
}

static starcg_status store_x(struct group *group)
{
    const struct cg *const cg = &group->solver->setup.cg;
    return store_vectors(&cg->layout, cg->x, group->type, group->x, group->in_range);
}

/* Judges each active column by the sums of its residual, and says whether any goes on. */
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
        struct cg_run *const run = &group->runs[i];
        if (!run->active)
            continue;
        memcpy(run->sums, sums[i], sizeof run->sums);
        if (on_host)
            TRY(confirm_residual(group->solver, group->type, &group->b[i], &group->x[i], sums[i]));
        if (group->monitor->stopped && (run->stop == STOP_NONE || run->stop == STOP_SMALL))
            run->stop = STOP_INTERRUPTED;
        convergence_run(&group->tests[i], sums[i], run);
        history_restart(run->history);
        group->results[i].relative_residual = history_relative(run->history, sums[i][SUM_PLAIN]);
        *active = *active || run->active;
    }
    return STARCG_OK;
}

/* Loads the system and gives the sums of the first residual. */
static starcg_status start_group(struct group *group, bool x_is_zero, double (*sums)[SUM_SLOTS])
{
    const struct cg *const cg = &group->solver->setup.cg;
    const bool unit_diagonal = !cg_stores_z(cg) && (cg->jacobi || cg->matrix != NULL); /* at least */
    TRY(load_vectors(&cg->layout, group->type, group->b, cg->b));
    TRY(load_vectors(&cg->layout, group->type, group->guess, cg->x));
    TRY(cg_measure(cg, false, sums));
    for (int32_t i = 0; i < group->count; i++) {
        group->tests[i] = convergence_start(criterion_of(group, i), sums[i]);
        group->runs[i] = (struct cg_run){.active = true, .top = unit_diagonal, .history = &group->results[i].history};
    }
    if (group->solver->diagonal.dirichlet != NULL)
        fix_dirichlet_rows(group->solver);
    if (!x_is_zero)
        TRY(cg_measure(cg, true, sums));
    for (int32_t i = 0; i < group->count; i++) {
        TRY(history_start(group->runs[i].history, group->tests[i].b_square, sums[i][SUM_PLAIN]));
        monitor_report(group->monitor, i, group->runs[i].history);
    }
    return STARCG_OK;
}

/* A run that stops on a flat direction leaves it in p, and Ap in q. */
static starcg_status measure_flat(const struct group *group, int32_t i, bool marked, struct flat *flat)
{
    const starcg_solver *const solver = group->solver;
    const struct cg *const cg = &solver->setup.cg;
    const double norm =
        solver->diagonal.values != NULL ? fabs(solver_scale(solver)) * solver->diagonal.largest : group->runs[i].top;
    double p[MAX_COLUMNS][SUM_SLOTS], q[MAX_COLUMNS][SUM_SLOTS], x[MAX_COLUMNS][SUM_SLOTS] = {{0}};
    TRY(cg_square(cg, cg->p, p));
    TRY(cg_square(cg, cg->q, q));
    if (marked)
        TRY(cg_square(cg, cg->start, x));
    *flat = (struct flat){q[i][SUM_PLAIN] == 0 ? 0 : sqrt(q[i][SUM_PLAIN] / p[i][SUM_PLAIN]) / norm,
                          norm * sqrt(x[i][SUM_PLAIN] / group->tests[i].b_square), !type_is_single(solver->setup.type)};
    return flat->sure || solver->matrix->matrix_free != NULL
               ? STARCG_OK
               : find_floating_part(&solver->matrix->csr, map_of(solver->matrix), &flat->sure);
}

static starcg_status rewind_breakdowns(struct group *group, block_vector start)
{
    for (int32_t i = 0; i < group->count; i++) {
        struct cg_run *const run = &group->runs[i];
        struct flat flat = {0, 0, false};
        if (!run->active || (run->stop != STOP_FLAT && run->stop != STOP_CURVATURE) ||
            group->tests[i].criterion.fixed || group->tests[i].rewound)
            continue;
        if (run->stop == STOP_FLAT)
            TRY(measure_flat(group, i, start != NULL, &flat));
        convergence_breakdown(&group->tests[i], flat, run);
        cg_rewind(&group->solver->setup.cg, i, start);
    }
    return STARCG_OK;
}

/* A single reduction only infers p'Ap. If that is not positive, the classic method takes over to find out why. */
static void doubt_breakdowns(struct group *group, block_vector start)
{
    const bool inferred = group->method == METHOD_SINGLE_REDUCTION;
    for (int32_t i = 0; inferred && i < group->count; i++) {
        struct cg_run *const run = &group->runs[i];
        if (!run->active || (run->stop != STOP_FLAT && run->stop != STOP_CURVATURE))
            continue;
        if (!group->tests[i].criterion.fixed)
            cg_rewind(&group->solver->setup.cg, i, start);
        group->tests[i].runs--;
        run->stop = STOP_NONE;
        group->method = METHOD_CG;
    }
}

/* How the preconditioner failed in the last run, if Jacobi can take over; else NULL. */
static const char *find_failure(const struct group *group)
{
    if (group->monitor->patience == 0 || group->monitor->stopped)
        return NULL;
    for (const struct cg_run *run = group->runs; run < group->runs + group->count; run++)
        if (run->active && run->stop >= STOP_CURVATURE && run->stop <= STOP_NOT_FINITE)
            return "broke down";
    return group->monitor->stalled ? "stalled" : NULL;
}

/* Jacobi takes over the active columns. If they are rewound to their guess, it ends as it would have alone. */
static starcg_status start_over(struct group *group, const char *failure, double (*sums)[SUM_SLOTS])
{
    TRY(fall_back(group->solver, failure));
    group->monitor->patience = 0;
    group->monitor->stalled = false;
    TRY(cg_measure(&group->solver->setup.cg, true, sums));
    for (int32_t i = 0; i < group->count; i++)
        if (group->runs[i].active) {
            convergence_start_over(&group->tests[i]);
            history_abandon(group->runs[i].history, sums[i][SUM_PLAIN]);
            group->runs[i].stop = STOP_NONE;
            group->runs[i].top = 1;
        }
    return STARCG_OK;
}

/* Makes the columns that have stagnated active again, if Jacobi can take over, and says whether there are any. */
static bool revive_columns(struct group *group)
{
    bool any = false;
    for (int32_t i = 0; group->monitor->patience > 0 && !group->monitor->stopped && i < group->count; i++)
        if (!group->runs[i].active && group->tests[i].outcome == STARCG_STAGNATED)
            any = group->runs[i].active = true;
    return any;
}

/* Iterates once more, and judges. `guess` and `start` are x before the solve and before this run, or NULL for zero. */
static starcg_status run_group(struct group *group, block_vector guess, block_vector start, bool *active)
{
    const struct cg *const cg = &group->solver->setup.cg;
    double sums[MAX_COLUMNS][SUM_SLOTS];
    TRY(cg_iterate(cg, group->method, group->runs, group->monitor));
    doubt_breakdowns(group, start);
    const char *const failure = find_failure(group);
    for (int32_t i = 0; failure != NULL && i < group->count; i++)
        if (group->runs[i].active)
            cg_rewind(cg, i, guess);
    if (failure == NULL)
        TRY(rewind_breakdowns(group, start));
    TRY(failure != NULL ? start_over(group, failure, sums) : cg_measure(cg, true, sums));
    TRY(test_columns(group, sums, false, active));
    if (!revive_columns(group))
        return STARCG_OK;
    TRY(start_over(group, "stagnated", sums));
    return test_columns(group, sums, false, active);
}

static starcg_status solve_group(struct group *group, bool guessed)
{
    const struct cg *const cg = &group->solver->setup.cg;
    const bool starts_at_zero = !guessed && group->solver->diagonal.dirichlet == NULL;
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool active = false, x_is_zero = starts_at_zero;
    TRY(start_group(group, x_is_zero, sums));
    TRY(test_columns(group, sums, x_is_zero, &active));
    if (active && !x_is_zero && group->monitor->patience > 0)
        cg_mark(cg, cg->guess);
    for (; active; x_is_zero = false) {
        if (!x_is_zero)
            cg_mark(cg, cg->start);
        TRY(run_group(group, starts_at_zero ? NULL : cg->guess, x_is_zero ? NULL : cg->start, &active));
    }
    TRY(store_x(group));
    for (int32_t i = 0; i < group->count; i++) {
        group->results[i].outcome = group->in_range[i] ? group->tests[i].outcome : STARCG_NOT_FINITE;
        if (!group->in_range[i])
            group->results[i].relative_residual = NAN;
    }
    return STARCG_OK;
}

static starcg_status solve_groups(starcg_solver *solver, const struct system *system, const double *b_sizes)
{
    const int32_t size = solver->setup.cg.layout.columns;
    use_preconditioner(solver);
    struct monitor monitor = {
        .function = solver->monitor, .data = solver->monitor_data, .patience = patience_of(solver)};
    for (int64_t first = 0; first < system->columns; first += size) {
        monitor.first_column = first;
        struct group group = {.solver = solver,
                              .type = system->type,
                              .method = solver->setup.cg.method,
                              .count = (int32_t)min64(size, system->columns - first),
                              .results = solver->results + first,
                              .monitor = &monitor};
        for (int32_t i = 0; i < group.count; i++)
            describe_column(&group, i, system, first + i, b_sizes[first + i]);
        TRY(solve_group(&group, system->guessed));
    }
    return STARCG_OK;
}

/* With the workers' part in it recorded. */
static starcg_status run_solve(starcg_solver *solver, const struct system *system, const double *b_sizes)
{
    struct task_builder *const builder = solver->setup.builder;
    builder_wait(builder);
    TRY(activity_begin(&solver->activity));
    builder_record(builder, &solver->activity);
    /* Parts of a handle can be written only once all of it has a value. */
    starcg_status status =
        system->x.handle != NULL && !system->guessed ? starcg_zero(system->type, system->x.handle) : STARCG_OK;
    if (status == STARCG_OK)
        status = solve_groups(solver, system, b_sizes);
    builder_wait(builder);
    builder_record(builder, NULL);
    activity_end(&solver->activity);
    return status;
}

static starcg_status prepare_and_solve(starcg_solver *solver, const struct system *system, double *b_sizes)
{
    double start = seconds_now();
    TRY(check_same_call(solver, system));
    TRY(check_vectors(solver, system, b_sizes));
    solver->solve_seconds = seconds_now() - start;
    TRY(solver_prepare(solver, system->type, system->columns));
    start = seconds_now();
    const starcg_status status = run_solve(solver, system, b_sizes);
    solver->solve_seconds += seconds_now() - start;
    return solver_leave(solver, status);
}

starcg_status solve_system(starcg_solver *solver, const struct system *system)
{
    double *const b_sizes = allocate(system->columns, sizeof *b_sizes);
    solver->results = allocate_zeroed(system->columns, sizeof *solver->results);
    solver->columns = solver->results != NULL ? system->columns : 0;
    const starcg_status status =
        b_sizes && solver->results ? prepare_and_solve(solver, system, b_sizes) : STARCG_NO_MEMORY;
    free(b_sizes);
    return status;
}
