/* The solver's public functions: their checks, and the solver's life. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "blocks/transfer.h"
#include "codelets/check.h"
#include "precond/amg/near_nullspace.h"
#include "solver/examine.h"
#include "solver/scaling.h"
#include "sparse/array.h"
#include "sparse/distribute.h"
#include "sparse/import.h"

/* Ends a call that all ranks make. */
static starcg_status conclude(const starcg_solver *solver, starcg_status status)
{
    return ranks_conclude(ranks_of(solver), AFTER_CALL, status);
}

starcg_status starcg_solver_create(starcg_matrix *matrix, const starcg_options *options, starcg_solver **solver)
{
    REQUIRE(matrix && solver);
    const double start = seconds_now();
    starcg_solver *const made = *solver = allocate_zeroed(1, sizeof *made);
    if (made == NULL)
        return ranks_conclude(map_of(matrix)->ranks, AFTER_CALL, STARCG_NO_MEMORY);
    made->matrix = matrix_hold(matrix);
    made->options = options_or_defaults(options);
    struct examined_matrix examined;
    const starcg_status status = conclude(made, examine_matrix(made, matrix, &examined));
    swap_matrix(made, &examined);
    examined_free(&examined);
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
    solver->activity.setup.count = 0;
}

void starcg_solver_free(starcg_solver *solver)
{
    if (solver == NULL)
        return;
    solver_unprepare(solver);
    solver_clear_results(solver);
    activity_free(&solver->activity);
    starcg_matrix_free(solver->matrix);
    starcg_matrix_free(solver->unfilled);
    diagonal_free(&solver->diagonal);
    gpu_rows_release(solver->on_gpu);
    gpu_rows_release(solver->gpu_pattern);
    holds_free(&solver->holds);
    starcg_matrix_free(solver->preconditioning);
    diagonal_free(&solver->preconditioning_diagonal);
    starcg_array_free(solver->coordinates);
    starcg_array_free(solver->near_nullspace);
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
    starcg_array **const own = which == 0 ? &solver->coordinates : &solver->near_nullspace, *copy = NULL;
    struct geometry geometry = {.node_size = (int32_t)max64(solver->options.node_size, 0),
                                .coordinates = which == 0 ? array : NULL,
                                .near_nullspace = which == 1 ? array : NULL};
    starcg_status status =
        which >= 0 ? geometry_check(solver->matrix, &geometry)
                   : FAIL(STARCG_INVALID, "a solver takes no array named '%s'; the names are %s", name, names);
    if (status == STARCG_OK && array != NULL)
        status = array_copy(array, &copy);
    if ((status = conclude(solver, status)) != STARCG_OK) {
        starcg_array_free(copy);
        return status;
    }
    solver_unprepare(solver);
    solver_clear_results(solver);
    starcg_array_free(*own);
    *own = copy;
    return STARCG_OK;
}

static starcg_status examine_preconditioning(const starcg_solver *solver, const starcg_matrix *matrix,
                                             struct diagonal *diagonal)
{
    const bool given = matrix != NULL;
    TRY(ranks_check_same(ranks_of(solver), &given, sizeof given, "whether they give a preconditioning matrix"));
    if (matrix == NULL)
        return STARCG_OK;
    if (matrix->matrix_free != NULL)
        return FAIL(STARCG_INVALID, "a preconditioning matrix needs entries, and this one is matrix-free");
    const bool same_ranks = map_of(matrix)->ranks == ranks_of(solver) ||
                            (rank_count(map_of(matrix)->ranks) == 1 && !on_several_ranks(solver));
    TRY(ranks_vote(ranks_of(solver),
                   !same_ranks
                       ? FAIL(STARCG_INVALID, "the preconditioning matrix must be made on the solver's own ranks")
                   : own_rows(matrix) != own_rows(solver->matrix)
                       ? FAIL(STARCG_INVALID,
                              "the preconditioning matrix must have %" PRId64 " rows, as the matrix has, not %" PRId64,
                              own_rows(solver->matrix), own_rows(matrix))
                       : STARCG_OK));
    TRY(survey_matrix(matrix, NULL, diagonal));
    const char *const reason = missing_property(diagonal, HERMITIAN_DEFINITE);
    return reason == NULL
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "a preconditioning matrix must be Hermitian and definite, but %s", reason);
}

starcg_status starcg_solver_set_preconditioning_matrix(starcg_solver *solver, starcg_matrix *matrix)
{
    REQUIRE(solver);
    const double start = seconds_now();
    struct diagonal diagonal = {0};
    const starcg_status status =
        conclude(solver, IN_PHASE(solver, SETUP_CHECKS, examine_preconditioning(solver, matrix, &diagonal)));
    if (status != STARCG_OK) {
        diagonal_free(&diagonal);
        return status;
    }
    solver_unprepare(solver);
    starcg_matrix *const old = solver->preconditioning;
    solver_clear_results(solver);
    diagonal_free(&solver->preconditioning_diagonal);
    solver->preconditioning_diagonal = diagonal;
    solver->preconditioning = matrix != NULL ? matrix_hold(matrix) : NULL;
    starcg_matrix_free(old);
    solver->setup_seconds += seconds_now() - start;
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

static starcg_status check_call(const starcg_solver *solver, starcg_type type, uint32_t flags)
{
    TRY(check_floating(type));
    if (solver->matrix->csr.parts == 2 && !type_is_complex(type))
        return FAIL(STARCG_INVALID, "the matrix is complex, so the vectors must be too");
    if (flags & ~(uint32_t)(STARCG_USE_GUESS | STARCG_UPDATE_X))
        return FAIL(STARCG_INVALID, "the flags %#x are not all known", flags);
    return STARCG_OK;
}

/* A rank without rows needs no vectors. */
static starcg_status check_arrays(const starcg_solver *solver, const struct system *system, const char *function)
{
    const int64_t rows = own_rows(solver->matrix);
    const size_t last = (size_t)system->columns - 1, size = type_size(system->type);
    const uintptr_t b = (uintptr_t)system->b.elements, x = (uintptr_t)system->x.elements;
    if (rows > 0 && (b == 0 || x == 0))
        return FAIL(STARCG_INVALID, "%s: an argument is NULL", function);
    TRY(check_between(system->columns, 1, INT32_MAX, "columns"));
    TRY(check_between(system->b.stride, rows, INT64_MAX, "ldb"));
    TRY(check_between(system->x.stride, rows, INT64_MAX, "ldx"));
    const bool overlap = rows > 0 && b < x + (last * (size_t)system->x.stride + (size_t)rows) * size &&
                         x < b + (last * (size_t)system->b.stride + (size_t)rows) * size;
    return overlap ? FAIL(STARCG_INVALID, "the input and the output overlap") : STARCG_OK;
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

/* Solves, unless the arguments were refused. */
static starcg_status solve_checked(starcg_solver *solver, starcg_status checked, const struct system *system)
{
    solver_clear_results(solver);
    const starcg_status status = conclude(solver, checked == STARCG_OK ? solve_system(solver, system) : checked);
    if (status != STARCG_OK)
        solver_clear_results(solver);
    return status != STARCG_OK ? status : first_failure(solver);
}

static starcg_status locate_on_gpu(const starcg_solver *solver, struct system *system)
{
    int32_t gpu = -1;
    if (own_rows(solver->matrix) == 0)
        return STARCG_OK;
    TRY(find_holding_gpu(system->b.elements, "b", &gpu));
    TRY(find_holding_gpu(system->x.elements, "x", &gpu));
    system->on_gpu = true;
    system->gpu = gpu;
    return STARCG_OK;
}

static starcg_status check_solve(const starcg_solver *solver, uint32_t flags, struct system *system)
{
    TRY(check_call(solver, system->type, flags & ~(uint32_t)STARCG_ON_DEVICE));
    TRY(check_arrays(solver, system, "starcg_solve"));
    return flags & STARCG_ON_DEVICE ? locate_on_gpu(solver, system) : STARCG_OK;
}

/* With b and x in arrays. */
static struct system system_of(starcg_type type, int64_t columns, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    return (struct system){.type = type, .columns = columns, .b = {(void *)b, NULL, ldb}, .x = {x, NULL, ldx}};
}

starcg_status starcg_solve(starcg_solver *solver, starcg_type type, int64_t columns, const void *b, int64_t ldb,
                           void *x, int64_t ldx, uint32_t flags)
{
    REQUIRE(solver);
    struct system system = system_of(type, columns, b, ldb, x, ldx);
    system.guessed = flags & STARCG_USE_GUESS;
    system.updated = flags & STARCG_UPDATE_X;
    return solve_checked(solver, check_solve(solver, flags, &system), &system);
}

static starcg_status precondition(starcg_solver *solver, const struct system *system)
{
    TRY(check_call(solver, system->type, 0));
    TRY(check_arrays(solver, system, "starcg_solver_precondition"));
    solver_clear_results(solver);
    return precondition_system(solver, system);
}

starcg_status starcg_solver_precondition(starcg_solver *solver, starcg_type type, int64_t columns, const void *r,
                                         int64_t ldr, void *z, int64_t ldz)
{
    REQUIRE(solver);
    const struct system system = system_of(type, columns, r, ldr, z, ldz);
    return conclude(solver, precondition(solver, &system));
}

/* Sets the number of columns. */
static starcg_status check_handles(const starcg_solver *solver, struct system *system)
{
    const int64_t rows = own_rows(solver->matrix);
    int64_t count = 0;
    TRY(check_start(system->type));
    if (solver_type(solver, system->type) != system->type)
        return FAIL(STARCG_INVALID, "the option precision is single, so the handles must be too");
    if (rows == 0)
        return FAIL(STARCG_INVALID, "a rank without rows has no handles, and calls starcg_solve instead");
    TRY(count_elements(system->b.handle, type_size(system->type), "b", &count));
    if (count == 0 || count % rows != 0)
        return FAIL(STARCG_INVALID, "b must hold whole columns of %" PRId64 " rows, not %" PRId64 " elements", rows,
                    count);
    system->columns = count / rows;
    TRY(check_exactly(system->x.handle, type_size(system->type), "x", count));
    return check_distinct(system->b.handle, system->x.handle, "b and x");
}

starcg_status starcg_solve_handles(starcg_solver *solver, starcg_type type, starpu_data_handle_t b,
                                   starpu_data_handle_t x, uint32_t flags)
{
    REQUIRE(solver);
    const int64_t rows = own_rows(solver->matrix);
    struct system system = {.type = type,
                            .b = {NULL, b, rows},
                            .x = {NULL, x, rows},
                            .guessed = flags & STARCG_USE_GUESS,
                            .updated = flags & STARCG_UPDATE_X};
    const starcg_status status = check_call(solver, type, flags);
    return solve_checked(solver, status == STARCG_OK ? check_handles(solver, &system) : status, &system);
}

static starcg_status multiply_in_blocks(struct krylov *k, starcg_type type, const void *x, void *y)
{
    bool in_range = false;
    TRY(load_vectors(&k->layout, type, &(struct caller_vector){.elements = (void *)x, .factor = {1, 1}}, k->x));
    TRY(krylov_multiply(k, k->x));
    return store_vectors(&k->layout, k->work[PRODUCT], type, &(struct caller_vector){.elements = y, .factor = {1, 1}},
                         &in_range);
}

static starcg_status multiply_on_host(const starcg_solver *solver, starcg_type type, const void *x, void *y)
{
    void *whole = NULL;
    TRY(ranks_check_same(ranks_of(solver), &type, sizeof type, "the type of their vectors"));
    TRY(matrix_fetch(callers_matrix(solver)));
    const starcg_status status = ghosted_vector(map_of(solver->matrix), type, x, &whole);
    if (status == STARCG_OK)
        csr_multiply(&callers_matrix(solver)->csr, own_range(solver->matrix), type, whole, y);
    if (whole != x)
        free(whole);
    return status;
}

static starcg_status multiply(starcg_solver *solver, starcg_type type, const void *x, void *y)
{
    const int64_t rows = own_rows(solver->matrix);
    const struct system system = system_of(type, 1, x, rows, y, rows);
    TRY(check_call(solver, type, 0));
    TRY(check_arrays(solver, &system, "starcg_solver_multiply"));
    if (solver->matrix->matrix_free == NULL)
        return multiply_on_host(solver, type, x, y);
    solver_clear_results(solver);
    TRY(solver_prepare(solver, type, 1));
    const starcg_status status = multiply_in_blocks(&solver->setup.krylov, type, x, y);
    builder_wait(solver->setup.builder);
    return solver_leave(solver, status);
}

starcg_status starcg_solver_multiply(starcg_solver *solver, starcg_type type, const void *x, void *y)
{
    REQUIRE(solver);
    return conclude(solver, multiply(solver, type, x, y));
}
