/* The solver's public functions: their checks, and the solver's life. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "codelets/check.h"
#include "matrix/array.h"
#include "matrix/assemble.h"
#include "operator/matrix_free.h"
#include "precond/modes.h"
#include "solver/solver.h"
#include "solver/transfer.h"

/* A matrix-free matrix is taken at its word. Free the diagonal after a failure too. */
static starcg_status examine(const starcg_matrix *matrix, struct diagonal *diagonal)
{
    if (matrix->matrix_free == NULL)
        return check_for_cg(matrix, diagonal);
    *diagonal = (struct diagonal){.smallest = 1, .largest = 1};
    if (matrix->matrix_free->diagonal == NULL)
        return STARCG_OK;
    diagonal->values = allocate(matrix->rows, sizeof(double));
    if (diagonal->values == NULL)
        return STARCG_NO_MEMORY;
    memcpy(diagonal->values, matrix->matrix_free->diagonal, (size_t)matrix->rows * sizeof(double));
    return check_diagonal(matrix->rows, diagonal);
}

starcg_status starcg_solver_create(starcg_matrix *matrix, const starcg_options *options, starcg_solver **solver)
{
    REQUIRE(matrix && solver);
    const double start = seconds_now();
    starcg_solver *const made = *solver = allocate_zeroed(1, sizeof *made);
    if (made == NULL)
        return STARCG_NO_MEMORY;
    made->matrix = csr_hold(matrix);
    made->options = options_or_defaults(options);
    const starcg_status status = examine(matrix, &made->diagonal);
    made->setup_seconds = seconds_now() - start;
    if (status != STARCG_OK) {
        starcg_solver_free(made);
        *solver = NULL;
    }
    return status;
}

void solver_clear_results(starcg_solver *solver)
{
    while (solver->columns > 0)
        history_free(&solver->results[--solver->columns].history);
    free(solver->results);
    solver->results = NULL;
}

void starcg_solver_free(starcg_solver *solver)
{
    if (solver == NULL)
        return;
    solver_unprepare(solver);
    solver_clear_results(solver);
    activity_free(&solver->activity);
    starcg_matrix_free(solver->matrix);
    diagonal_free(&solver->diagonal);
    starcg_array_free(solver->coordinates);
    starcg_array_free(solver->modes);
    free(solver);
}

starcg_status starcg_solver_set(starcg_solver *solver, const char *name, const char *value)
{
    REQUIRE(solver && name && value);
    starcg_options changed = solver->options;
    TRY(starcg_options_set(&changed, name, value));
    if (!option_keeps_setup(name)) {
        solver_unprepare(solver);
        solver_clear_results(solver);
    }
    solver->options = changed;
    return STARCG_OK;
}

starcg_status starcg_solver_set_array(starcg_solver *solver, const char *name, const starcg_array *array)
{
    static const char names[] = "coordinates|near-nullspace";
    REQUIRE(solver && name);
    const int32_t which = find_choice(names, name);
    if (which < 0)
        return FAIL(STARCG_INVALID, "a solver takes no array named '%s'; the names are %s", name, names);
    starcg_array **const own = which == 0 ? &solver->coordinates : &solver->modes, *copy = NULL;
    struct geometry geometry = {(int32_t)max64(solver->options.node_size, 0), which == 0 ? array : NULL,
                                which == 1 ? array : NULL};
    TRY(geometry_check(solver->matrix, &geometry));
    if (array != NULL)
        TRY(array_copy(array, &copy));
    solver_unprepare(solver);
    solver_clear_results(solver);
    starcg_array_free(*own);
    *own = copy;
    return STARCG_OK;
}

starcg_status starcg_solver_set_monitor(starcg_solver *solver, starcg_monitor *monitor, void *data)
{
    REQUIRE(solver);
    solver->monitor = monitor;
    solver->monitor_data = data;
    return STARCG_OK;
}

starcg_status starcg_solver_set_tracing(starcg_solver *solver, int on)
{
    REQUIRE(solver);
    solver_clear_results(solver);
    solver->activity.tracing = on != 0;
    return STARCG_OK;
}

starcg_status starcg_solver_update_values(starcg_solver *solver, starcg_type type, int64_t count, const void *values,
                                          starcg_keep keep)
{
    REQUIRE(solver && values);
    const double start = seconds_now();
    starcg_matrix *renewed = NULL, *const old = solver->matrix;
    struct diagonal diagonal;
    TRY(check_between(keep, STARCG_KEEP_NOTHING, STARCG_KEEP_AGGREGATES, "keep"));
    TRY(reassemble(old, type, count, values, &renewed));
    starcg_status status = check_for_cg(renewed, &diagonal);
    if (status != STARCG_OK) {
        diagonal_free(&diagonal);
        starcg_matrix_free(renewed);
        return status;
    }
    solver_clear_results(solver);
    diagonal_free(&solver->diagonal);
    solver->diagonal = diagonal;
    solver->matrix = renewed;
    status = solver_refresh(solver, keep);
    starcg_matrix_free(old);
    solver->setup_seconds += seconds_now() - start;
    return status;
}

static starcg_status check_call(const starcg_solver *solver, starcg_type type, uint32_t flags)
{
    if ((uint32_t)type >= TYPE_COUNT)
        return FAIL(STARCG_INVALID, "expected a floating-point starcg_type, found %d", (int)type);
    if (solver->matrix->parts == 2 && !type_is_complex(type))
        return FAIL(STARCG_INVALID, "the matrix is complex, so the vectors must be too");
    if (flags & ~(uint32_t)STARCG_USE_GUESS)
        return FAIL(STARCG_INVALID, "the flags %#x are not all known", flags);
    return STARCG_OK;
}

static starcg_status check_apart(const struct system *system, int64_t rows)
{
    const size_t last = (size_t)system->columns - 1, size = type_size(system->type);
    const uintptr_t b = (uintptr_t)system->b.elements, x = (uintptr_t)system->x.elements;
    const bool overlap = b < x + (last * (size_t)system->x.stride + (size_t)rows) * size &&
                         x < b + (last * (size_t)system->b.stride + (size_t)rows) * size;
    return overlap ? FAIL(STARCG_INVALID, "the input and the output overlap") : STARCG_OK;
}

starcg_status starcg_solve(starcg_solver *solver, starcg_type type, int64_t columns, const void *b, int64_t ldb,
                           void *x, int64_t ldx, uint32_t flags)
{
    REQUIRE(solver && b && x);
    const struct system system = {type, columns, {(void *)b, NULL, ldb}, {x, NULL, ldx}, flags & STARCG_USE_GUESS};
    solver_clear_results(solver);
    TRY(check_call(solver, type, flags));
    TRY(check_between(columns, 1, INT64_MAX, "columns"));
    TRY(check_between(ldb, solver->matrix->rows, INT64_MAX, "ldb"));
    TRY(check_between(ldx, solver->matrix->rows, INT64_MAX, "ldx"));
    TRY(check_apart(&system, solver->matrix->rows));
    return solve_system(solver, &system);
}

starcg_status starcg_solve_handles(starcg_solver *solver, starcg_type type, starpu_data_handle_t b,
                                   starpu_data_handle_t x, uint32_t flags)
{
    REQUIRE(solver);
    const int64_t rows = solver->matrix->rows;
    int64_t count = 0;
    solver_clear_results(solver);
    TRY(check_call(solver, type, flags));
    TRY(check_start(type));
    if (solver_type(solver, type) != type)
        return FAIL(STARCG_INVALID, "the option precision is single, so the handles must be too");
    TRY(count_elements(b, type_size(type), "b", &count));
    if (count == 0 || count % rows != 0)
        return FAIL(STARCG_INVALID, "b must hold whole columns of %" PRId64 " rows, not %" PRId64 " elements", rows,
                    count);
    TRY(check_exactly(x, type_size(type), "x", count));
    TRY(check_distinct(b, x, "b and x"));
    return solve_system(
        solver, &(struct system){type, count / rows, {NULL, b, rows}, {NULL, x, rows}, flags & STARCG_USE_GUESS});
}

static starcg_status multiply_in_blocks(const struct cg *cg, starcg_type type, const void *x, void *y)
{
    bool in_range = false;
    TRY(load_vectors(&cg->space, type, &(struct caller_vector){.elements = (void *)x, .factor = {1, 1}}, cg->x));
    TRY(cg_multiply(cg));
    return store_vectors(&cg->space, cg->q, type, &(struct caller_vector){.elements = y, .factor = {1, 1}}, &in_range);
}

starcg_status starcg_solver_multiply(starcg_solver *solver, starcg_type type, const void *x, void *y)
{
    REQUIRE(solver && x && y);
    TRY(check_call(solver, type, 0));
    TRY(check_apart(&(struct system){type, 1, {.elements = (void *)x}, {.elements = y}, false}, solver->matrix->rows));
    if (solver->matrix->matrix_free == NULL) {
        csr_multiply(solver->matrix, type, x, y);
        return STARCG_OK;
    }
    solver_clear_results(solver);
    TRY(solver_prepare(solver, type, 1));
    const starcg_status status = multiply_in_blocks(&solver->setup.cg, type, x, y);
    plan_wait(solver->setup.plan);
    return solver_leave(solver, status);
}
