/* A solve: load b, then iterate and check b - Ax in turn until each column has its outcome. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "solver/confirm.h"
#include "solver/stopping.h"

/* The caller's arguments. */
struct system {
    starcg_type type;
    int64_t columns;
    const char *b;
    char *x;
    size_t b_stride, x_stride; /* in bytes */
    bool guessed;
};

/* Columns that are solved together. Those past `count` are zero. */
struct group {
    starcg_solver *solver;
    starcg_type type;
    int32_t count;
    struct column_result *results;
    struct host_vector b[MAX_COLUMNS], guess[MAX_COLUMNS], x[MAX_COLUMNS];
    struct judge judges[MAX_COLUMNS];
    struct cg_run runs[MAX_COLUMNS];
    bool in_range[MAX_COLUMNS];
};

static starcg_status check_finite(const starcg_solver *solver, starcg_type type, const void *vector, const char *name,
                                  int64_t column, double *largest)
{
    *largest = largest_part(type, vector, solver->matrix->rows);
    for (int64_t row = 0; !isfinite(*largest); row++)
        if (!isfinite(vector_element(type, vector, row).re) || !isfinite(vector_element(type, vector, row).im))
            return FAIL(STARCG_INVALID, "%s is not finite in row %" PRId64 " of column %" PRId64, name, row + 1,
                        column + 1);
    return STARCG_OK;
}

/* Checks every column before any x is written, and notes its largest element. */
static starcg_status check_vectors(const starcg_solver *solver, const struct system *system, double *b_sizes)
{
    for (int64_t column = 0; column < system->columns; column++) {
        double size = 0;
        TRY(check_finite(solver, system->type, system->b + (size_t)column * system->b_stride, "b", column,
                         &b_sizes[column]));
        if (system->guessed)
            TRY(check_finite(solver, system->type, system->x + (size_t)column * system->x_stride, "the guess", column,
                             &size));
    }
    return STARCG_OK;
}

/* Scales b to a largest element near 1. For b = 0 the answer is 0, whatever the guess. */
static void describe_column(struct group *group, int32_t i, const struct system *system, int64_t column, double b_size)
{
    const int32_t exponent = b_size > 0 ? ilogb(b_size) : 0, x_exponent = exponent - group->solver->exponent;
    const bool negative = group->solver->diagonal.negative;
    char *const x = system->x + (size_t)column * system->x_stride;
    group->b[i] =
        (struct host_vector){(void *)(system->b + (size_t)column * system->b_stride), factor_of(-exponent, negative)};
    group->guess[i] = (struct host_vector){system->guessed && b_size > 0 ? x : NULL, factor_of(-x_exponent, false)};
    group->x[i] = (struct host_vector){x, factor_of(x_exponent, false)};
}

static struct criterion criterion_of(const struct group *group, int32_t i)
{
    const starcg_solver *const solver = group->solver;
    const struct starcg_options *const options = &solver->options;
    const int64_t limit =
        options->max_iterations >= 0 ? options->max_iterations : max64(10 * solver->matrix->rows, 1000);
    return (struct criterion){.rtol = solver_rtol(solver),
                              .atol = fabs(scaled((struct entry){options->atol, 0}, group->b[i].factor).re),
                              .scaled_too = solver_tests_scaled(solver),
                              .fixed = options->iterations >= 0,
                              .single = type_is_single(solver->setup.type),
                              .max_iterations = options->iterations >= 0 ? options->iterations : limit};
}

static void store_x(struct group *group)
{
    const struct cg *const cg = &group->solver->setup.cg;
    store_vectors(&cg->space, cg->x, group->type, group->x, group->in_range);
}

/* Judges each active column by the sums of its residual, and says whether any goes on. */
static starcg_status judge_columns(struct group *group, double (*sums)[SUM_SLOTS], bool x_is_zero, bool *active)
{
    const bool on_host = type_is_single(group->solver->setup.type) && !x_is_zero;
    if (on_host)
        store_x(group);
    *active = false;
    for (int32_t i = 0; i < group->count; i++) {
        struct cg_run *const run = &group->runs[i];
        if (!run->active)
            continue;
        memcpy(run->sums, sums[i], sizeof run->sums);
        if (on_host)
            TRY(confirm_residual(group->solver, group->type, group->b[i].elements, group->x[i].elements,
                                 group->b[i].factor, sums[i]));
        judge_run(&group->judges[i], sums[i], run);
        history_restart(run->history);
        group->results[i].relative_residual = history_relative(run->history, sums[i][SUM_PLAIN]);
        *active = *active || run->active;
    }
    return STARCG_OK;
}

/* Loads the system and gives the sums of the first residual. */
static starcg_status start_group(struct group *group, bool guessed, double (*sums)[SUM_SLOTS])
{
    const struct cg *const cg = &group->solver->setup.cg;
    load_vectors(&cg->space, group->type, group->b, cg->b);
    if (guessed)
        load_vectors(&cg->space, group->type, group->guess, cg->x);
    else
        cg_zero_x(cg);
    TRY(cg_measure(cg, false, sums));
    for (int32_t i = 0; i < group->count; i++) {
        group->judges[i] = judge_start(criterion_of(group, i), sums[i]);
        group->runs[i] = (struct cg_run){.active = true, .history = &group->results[i].history};
    }
    if (guessed)
        TRY(cg_measure(cg, true, sums));
    for (int32_t i = 0; i < group->count; i++)
        TRY(history_start(group->runs[i].history, group->judges[i].b_square, sums[i][SUM_PLAIN]));
    return STARCG_OK;
}

static starcg_status solve_group(struct group *group, bool guessed)
{
    const struct cg *const cg = &group->solver->setup.cg;
    double sums[MAX_COLUMNS][SUM_SLOTS];
    bool active = false;
    TRY(start_group(group, guessed, sums));
    TRY(judge_columns(group, sums, !guessed, &active));
    while (active) {
        TRY(cg_iterate(cg, group->runs));
        TRY(cg_measure(cg, true, sums));
        TRY(judge_columns(group, sums, false, &active));
    }
    store_x(group);
    for (int32_t i = 0; i < group->count; i++) {
        group->results[i].outcome = group->in_range[i] ? group->judges[i].outcome : STARCG_NOT_FINITE;
        if (!group->in_range[i])
            group->results[i].relative_residual = NAN;
    }
    return STARCG_OK;
}

static starcg_status solve_groups(starcg_solver *solver, const struct system *system, const double *b_sizes)
{
    const int32_t size = solver->setup.cg.space.columns;
    for (int64_t first = 0; first < system->columns; first += size) {
        struct group group = {.solver = solver,
                              .type = system->type,
                              .count = (int32_t)min64(size, system->columns - first),
                              .results = solver->results + first};
        for (int32_t i = 0; i < group.count; i++)
            describe_column(&group, i, system, first + i, b_sizes[first + i]);
        TRY(solve_group(&group, system->guessed));
    }
    return STARCG_OK;
}

static void note_workers(starcg_solver *solver)
{
    solver->worker_count = (int32_t)starpu_worker_get_count();
    for (int32_t id = 0; id < solver->worker_count; id++) {
        struct worker_result *const worker = &solver->workers[id];
        starpu_worker_get_name(id, worker->name, sizeof worker->name);
        worker->is_gpu = starpu_worker_get_type(id) == STARPU_CUDA_WORKER;
        worker->tasks = plan_take_task_count(solver->setup.plan, id);
    }
}

static starcg_status solve_system(starcg_solver *solver, const struct system *system, double *b_sizes)
{
    const bool single = type_is_single(system->type) || solver->options.precision == PRECISION_SINGLE;
    double start = seconds_now();
    TRY(check_vectors(solver, system, b_sizes));
    solver->solve_seconds = seconds_now() - start;
    TRY(solver_prepare(solver, type_of(single, type_is_complex(system->type)), system->columns));
    start = seconds_now();
    const starcg_status status = solve_groups(solver, system, b_sizes);
    solver->solve_seconds += seconds_now() - start;
    note_workers(solver);
    runtime_leave();
    if (status != STARCG_OK)
        solver_unprepare(solver);
    return status;
}

static starcg_status check_arguments(const starcg_solver *solver, starcg_type type, int64_t columns, int64_t ldb,
                                     int64_t ldx, uint32_t flags)
{
    const int64_t rows = solver->matrix->rows;
    if ((uint32_t)type >= TYPE_COUNT)
        return FAIL(STARCG_INVALID, "%d is no starcg_type", (int)type);
    if (solver->matrix->parts == 2 && !type_is_complex(type))
        return FAIL(STARCG_INVALID, "the matrix is complex, so b and x must be too");
    if (columns < 1)
        return FAIL(STARCG_INVALID, "expected 1 or more columns, found %" PRId64, columns);
    if (ldb < rows || ldx < rows)
        return FAIL(STARCG_INVALID, "ldb and ldx must be at least the %" PRId64 " rows, not %" PRId64, rows,
                    min64(ldb, ldx));
    if (flags & ~(uint32_t)STARCG_USE_GUESS)
        return FAIL(STARCG_INVALID, "the flags %#x are not all known", flags);
    return STARCG_OK;
}

static bool overlaps(const struct system *system, int64_t rows)
{
    const size_t last = (size_t)system->columns - 1, length = (size_t)rows * type_size(system->type);
    const uintptr_t b = (uintptr_t)system->b, x = (uintptr_t)system->x;
    return b < x + last * system->x_stride + length && x < b + last * system->b_stride + length;
}

static starcg_status first_failure(const starcg_solver *solver)
{
    for (int64_t column = 0; column < solver->columns; column++) {
        const struct column_result *const result = &solver->results[column];
        if (result->outcome != STARCG_CONVERGED && result->outcome != STARCG_COMPLETED)
            return FAIL(STARCG_NOT_CONVERGED, "column %" PRId64 " did not converge: %s after %" PRId64 " iterations",
                        column + 1, starcg_outcome_name(result->outcome), result->history.count);
    }
    return STARCG_OK;
}

starcg_status starcg_solve(starcg_solver *solver, starcg_type type, int64_t columns, const void *b, int64_t ldb,
                           void *x, int64_t ldx, uint32_t flags)
{
    REQUIRE(solver && b && x);
    solver_clear_results(solver);
    TRY(check_arguments(solver, type, columns, ldb, ldx, flags));
    const struct system system = {
        type, columns, b, x, (size_t)ldb * type_size(type), (size_t)ldx * type_size(type), flags & STARCG_USE_GUESS};
    if (overlaps(&system, solver->matrix->rows))
        return FAIL(STARCG_INVALID, "b and x overlap");
    double *const b_sizes = allocate(columns, sizeof *b_sizes);
    solver->results = allocate_zeroed(columns, sizeof *solver->results);
    solver->columns = solver->results != NULL ? columns : 0;
    const starcg_status status = b_sizes && solver->results ? solve_system(solver, &system, b_sizes) : STARCG_NO_MEMORY;
    free(b_sizes);
    if (status != STARCG_OK)
        solver_clear_results(solver);
    return status != STARCG_OK ? status : first_failure(solver);
}
