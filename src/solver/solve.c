/* A call on the caller's vectors: checks them, scales them, and takes them through the setup in groups. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "solver/auto/start.h"
#include "solver/compatibility.h"
#include "solver/gpu_copy.h"
#include "solver/iterates.h"
#include "solver/operators.h"
#include "solver/scaling.h"
#include "sparse/empty_rows.h"
#include "starcg/operations.h"

static struct caller_vector column_of(const struct system *system, struct columns all, int64_t column,
                                      struct factor factor)
{
    const int64_t first = column * all.stride;
    return (struct caller_vector){all.elements != NULL ? element_at(all.elements, system->type, first) : NULL,
                                  all.handle,
                                  first,
                                  factor,
                                  system->on_gpu,
                                  system->gpu};
}

static starcg_status check_finite(const starcg_solver *solver, const struct system *system, struct columns all,
                                  const char *name, int64_t column, double *largest)
{
    const starcg_type type = system->type;
    const struct caller_vector vector = column_of(system, all, column, factor_of(0, false));
    TRY(measure_vector(type, &vector, own_rows(solver->matrix), largest));
    if (isfinite(*largest))
        return STARCG_OK;
    struct open_vector open;
    const starcg_status status = open_vector(type, &vector, own_rows(solver->matrix), STARPU_R, &open);
    int64_t row = 0;
    while (status == STARCG_OK && row + 1 < own_rows(solver->matrix) &&
           isfinite(
               hypot(vector_element(type, open.elements, row).re / 2, vector_element(type, open.elements, row).im / 2)))
        row++;
    TRY(close_vector(&open, status));
    return FAIL(STARCG_INVALID, "%s is not finite in row %" PRId64 " of column %" PRId64, name,
                map_of(solver->matrix)->first + row + 1, column + 1);
}

/* Checks every column before any x is written, and notes its largest element. */
static starcg_status check_vectors(const starcg_solver *solver, const struct system *system, const char *b_name,
                                   double *b_sizes)
{
    for (int64_t column = 0; column < system->columns; column++) {
        double size = 0;
        TRY(check_finite(solver, system, system->b, b_name, column, &b_sizes[column]));
        if (system->guessed)
            TRY(check_finite(solver, system, system->x, "the guess", column, &size));
    }
    return ranks_combine(ranks_of(solver), b_sizes, (int32_t)system->columns, COMBINE_MAX);
}

static starcg_status check_loads(const starcg_solver *solver, const struct system *system)
{
    starcg_status status = STARCG_OK;
    for (int64_t column = 0; solver->unfilled != NULL && status == STARCG_OK && column < system->columns; column++) {
        const struct caller_vector b = column_of(system, system->b, column, factor_of(0, false));
        struct open_vector open;
        status = open_vector(system->type, &b, own_rows(solver->matrix), STARPU_R, &open);
        if (status == STARCG_OK)
            status = check_empty_rows(solver->unfilled, system->type, open.elements, column);
        status = close_vector(&open, status);
    }
    return status;
}

/* For b = 0 the answer is 0, whatever the guess. */
static starcg_status describe_column(struct group *group, int32_t i, const struct system *system, int64_t column,
                                     double b_size)
{
    int32_t exponent = 0;
    group->b[i] = column_of(system, system->b, column, factor_of(0, false));
    TRY(choose_b_exponent(group->solver, system->type, &group->b[i], b_size, &exponent));
    const int32_t x_exponent = exponent - solver_exponent(group->solver);
    group->b[i].factor = factor_of(-exponent, group->solver->diagonal.negative);
    group->x[i] = column_of(system, system->x, column, factor_of(x_exponent, false));
    if (system->guessed && b_size > 0)
        group->guess[i] = column_of(system, system->x, column, factor_of(-x_exponent, false));
    return STARCG_OK;
}

static starcg_status solve_groups(starcg_solver *solver, const struct system *system, const double *b_sizes)
{
    const int32_t size = solver->setup.krylov.layout.columns;
    use_preconditioner(&solver->setup);
    solver->setup.method = method_of(solver);
    *solver->setup.method_warning = '\0';
    struct monitor monitor = {.function = solver->monitor,
                              .data = solver->monitor_data,
                              .patience = patience_of(solver),
                              .show_iterate = system->updated ? store_iterate : NULL};
    for (int64_t first = 0; first < system->columns; first += size) {
        monitor.first_column = first;
        struct group group = {.solver = solver,
                              .type = system->type,
                              .method = solver->setup.method,
                              .count = (int32_t)min64(size, system->columns - first),
                              .results = solver->results + first,
                              .monitor = &monitor};
        monitor.context = &group;
        for (int32_t i = 0; i < group.count; i++)
            TRY(describe_column(&group, i, system, first + i, b_sizes[first + i]));
        TRY(solve_group(&group, system->guessed));
    }
    return STARCG_OK;
}

/* With the workers' part in it recorded. */
static starcg_status run_solve(starcg_solver *solver, const struct system *system, const double *b_sizes)
{
    struct task_builder *const builder = solver->setup.builder;
    if (solver_tests_error(solver))
        TRY(know_holds(solver));
    builder_wait(builder);
    TRY(operators_weigh_holds(solver));
    TRY(activity_begin(&solver->activity));
    builder_record(builder, &solver->activity);
    /* Parts of a handle can be written only once all of it has a value. */
    starcg_status status =
        system->x.handle != NULL && !system->guessed ? starcg_zero(system->type, system->x.handle) : STARCG_OK;
    if (status == STARCG_OK)
        status = solve_groups(solver, system, b_sizes);
    builder_wait(builder);
    builder_record(builder, NULL);
    return status;
}

static starcg_status prepare_and_solve(starcg_solver *solver, const struct system *system, double *b_sizes)
{
    double start = seconds_now();
    TRY(check_same_call(solver, system));
    TRY(check_vectors(solver, system, "b", b_sizes));
    TRY(check_loads(solver, system));
    solver->solve_seconds = seconds_now() - start;
    TRY(solver_prepare(solver, system->type, system->columns));
    start = seconds_now() - solver->setup_seconds; /* which a change of preconditioner adds to */
    const starcg_status status = run_solve(solver, system, b_sizes);
    solver->solve_seconds += seconds_now() - solver->setup_seconds - start;
    return solver_leave(solver, status);
}

starcg_status solve_system(starcg_solver *solver, const struct system *system)
{
    double *const b_sizes = allocate(system->columns, sizeof *b_sizes);
    solver->results = allocate_zeroed(system->columns, sizeof *solver->results);
    solver->columns = solver->results != NULL ? system->columns : 0;
    const starcg_status status =
        b_sizes && solver->results ? prepare_and_solve(solver, system, b_sizes) : STARCG_NO_MEMORY;
    gpu_copy_drop(solver);
    free(b_sizes);
    return status;
}

/* r is scaled like b, and z by the inverse of that and by the preconditioner's factor. */
static starcg_status precondition_groups(starcg_solver *solver, const struct system *system, const double *sizes)
{
    struct krylov *const k = &solver->setup.krylov;
    int exponent = 0;
    use_preconditioner(&solver->setup);
    const double fraction = frexp(k->m->facts.factor, &exponent);
    for (int64_t first = 0; first < system->columns; first += k->layout.columns) {
        struct caller_vector r[MAX_COLUMNS] = {0}, z[MAX_COLUMNS] = {0};
        bool in_range[MAX_COLUMNS];
        for (int64_t column = first; column < min64(first + k->layout.columns, system->columns); column++) {
            const int32_t size = sizes[column] > 0 ? ilogb(sizes[column]) : 0;
            r[column - first] = column_of(system, system->b, column, factor_of(-size, false));
            z[column - first] = column_of(system, system->x, column, factor_of(size + exponent, false));
            z[column - first].factor.first *= fraction;
        }
        TRY(load_vectors(&k->layout, system->type, r, k->b));
        TRY(krylov_precondition(k));
        TRY(store_vectors(&k->layout, k->work[PRODUCT], system->type, z, in_range));
    }
    builder_wait(k->layout.builder);
    return builder_check_fault(k->layout.builder);
}

starcg_status precondition_system(starcg_solver *solver, const struct system *system)
{
    double *const sizes = allocate(system->columns, sizeof *sizes);
    starcg_status status = sizes != NULL ? check_same_call(solver, system) : STARCG_NO_MEMORY;
    if (status == STARCG_OK)
        status = check_vectors(solver, system, "r", sizes);
    if (status == STARCG_OK)
        status = solver_prepare(solver, system->type, system->columns);
    if (status == STARCG_OK)
        status = solver_leave(solver, precondition_groups(solver, system, sizes));
    gpu_copy_drop(solver);
    free(sizes);
    return status;
}
