/* One setup, many solves: new tolerances and values, the monitor, and vectors in handles. */
#include <math.h>

#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { ROWS = 1500, COLUMNS = 10 };

static double b[ROWS * COLUMNS], x[ROWS * COLUMNS], other[2 * ROWS * COLUMNS];
static starcg_matrix *matrix;

static bool check_updates(starcg_solver *solver, starcg_matrix *changed)
{
    const int64_t count = changed->csr.starts[ROWS];
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    const double tight = number(solver, "iterations", 0), started = number(solver, "starpu_seconds", 0);
    MUST(starcg_solver_set(solver, "rtol", "1e-3"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    EXPECT(number(solver, "iterations", 0) < tight && real_residual(changed, b, x) <= 1e-3 &&
           real_residual(changed, b, x) > 1e-5);
    EXPECT(refused(starcg_solver_set(solver, "rtol", "x"), "rtol") && number(solver, "rtol", 0) == 1e-3);
    MUST(starcg_solver_set(solver, "rtol", "1e-8"));

    double *const values = memcpy(other, changed->csr.values, (size_t)count * sizeof *values);
    for (int64_t row = 0; row < ROWS; row++)
        values[csr_find(&changed->csr, row, row)] += (double)row;
    for (int64_t i = 0; i < count; i++)
        values[i] *= -1e-120;
    EXPECT(refused(starcg_solver_update_values(solver, STARCG_DOUBLE, count - 1, values, STARCG_KEEP_NOTHING),
                   "one for each"));
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, values, STARCG_KEEP_PRECONDITIONER));
    memcpy(changed->csr.values, values, (size_t)count * sizeof *values); /* the solver has its own by now */
    values[1] *= 2;
    EXPECT(refused(starcg_solver_update_values(solver, STARCG_DOUBLE, count, values, STARCG_KEEP_NOTHING),
                   "not symmetric"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    EXPECT(real_residual(changed, b, x) <= 1e-8 && number(solver, "starpu_seconds", 0) == started);

    MUST(starcg_solver_set(solver, "blocks", "2"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, other, ROWS, 0));
    EXPECT(number(solver, "blocks", 0) == 2 && memcmp((void *)x, other, sizeof(double[ROWS])) == 0);
    return true;
}

static bool takes_new_options_and_values(const char *device)
{
    starcg_matrix *changed = NULL;
    int64_t *const columns = malloc((size_t)matrix->csr.starts[ROWS] * sizeof *columns);
    for (int64_t i = 0; columns != NULL && i < matrix->csr.starts[ROWS]; i++)
        columns[i] = matrix->csr.columns[i];
    MUST(starcg_matrix_from_csr(ROWS, ROWS, matrix->csr.starts, columns, STARCG_DOUBLE, matrix->csr.values,
                                STARCG_INDEX_64, &changed));
    free(columns);
    starcg_solver *const solver = SOLVER(changed, "device", device, "blocks", "3");
    const bool passed = check_updates(solver, changed);
    starcg_solver_free(solver);
    starcg_matrix_free(changed);
    return passed;
}

struct listener {
    pthread_t thread;
    int64_t stop_at, heard[COLUMNS];
    double last;
    bool orderly;
};

static int hear(void *data, int64_t column, int64_t iteration, double residual)
{
    struct listener *const listener = data;
    listener->orderly =
        listener->orderly && pthread_equal(listener->thread, pthread_self()) && iteration == listener->heard[column]++;
    listener->last = residual;
    return iteration == listener->stop_at;
}

static bool check_monitor(starcg_solver *solver)
{
    struct listener listener = {.thread = pthread_self(), .stop_at = -1, .orderly = true};
    starcg_outcome outcome = STARCG_CONVERGED;
    MUST(starcg_solver_set_monitor(solver, hear, &listener));
    MUST(starcg_solve(solver, STARCG_DOUBLE, COLUMNS, b, ROWS, x, ROWS, 0));
    for (int64_t column = 0; column < COLUMNS; column++)
        EXPECT(listener.orderly && (double)listener.heard[column] == number(solver, "iterations", column) + 1);

    listener = (struct listener){.thread = pthread_self(), .stop_at = 3, .orderly = true};
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, COLUMNS, b, ROWS, x, ROWS, 0) == STARCG_NOT_CONVERGED);
    EXPECT(starcg_solver_outcome(solver, COLUMNS - 1, &outcome) == STARCG_OK && outcome == STARCG_INTERRUPTED);
    EXPECT(listener.heard[0] == 4 && number(solver, "iterations", 0) <= 6 &&
           number(solver, "iterations", COLUMNS - 1) == 0);
    EXPECT(fabs(real_residual(matrix, b, x) / number(solver, "relative_residual", 0) - 1) < 1e-9);

    MUST(starcg_solver_set(solver, "batch", "1"));
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_NOT_CONVERGED);
    EXPECT(number(solver, "iterations", 0) == 3 && fabs(real_residual(matrix, b, x) / listener.last - 1) < 1e-9);
    return true;
}

static bool obeys_the_monitor(const char *device)
{
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", "2", "batch", "2");
    const bool passed = check_monitor(solver);
    starcg_solver_free(solver);
    return passed;
}

/* The same bits as from host arrays. x has no home, and b is so small that it takes two steps to scale. */
static bool check_handles(starcg_solver *solver, starcg_type type, bool stays_on_gpu)
{
    static double typed_b[2 * ROWS * 3];
    starpu_data_handle_t b_handle = NULL, x_handle = NULL;
    for (int64_t i = 0; i < 3L * ROWS; i++)
        set_vector_element(type, typed_b, i,
                           (starcg_scalar){b[i] * (i < ROWS && !type_is_single(type) ? 1e-250 : 1), 0});
    MUST(starcg_solve(solver, type, 3, typed_b, ROWS, other, ROWS, 0));
    starpu_vector_data_register(&b_handle, STARPU_MAIN_RAM, (uintptr_t)typed_b, 3 * ROWS, type_size(type));
    starpu_vector_data_register(&x_handle, -1, 0, 3 * ROWS, type_size(type));
    bool passed = starcg_solve_handles(solver, type, b_handle, x_handle, 0) == STARCG_OK;
    passed = passed && starcg_solve_handles(solver, type, b_handle, x_handle, STARCG_USE_GUESS) == STARCG_OK &&
             number(solver, "iterations", 2) == 0;
    passed = passed && refused(starcg_solve_handles(solver, type, b_handle, b_handle, 0), "different");
    passed = passed && !(stays_on_gpu && starpu_data_is_on_node(x_handle, STARPU_MAIN_RAM));
    if (passed) {
        passed = memcmp(data_acquire(x_handle, STARPU_R), other, 3L * ROWS * type_size(type)) == 0;
        starpu_data_release(x_handle);
    }
    starpu_data_unregister(b_handle);
    starpu_data_unregister(x_handle);
    return passed;
}

static bool solves_in_handles(const char *device)
{
    const bool gpu_alone = strcmp(device, "cuda") == 0;
    bool passed = true;
    MUST(starcg_init(!gpu_alone, strcmp(device, "cpu") != 0));
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", gpu_alone ? "1" : "3");
    for (starcg_type type = 0; type < (starcg_type)TYPE_COUNT; type++)
        passed = passed && check_handles(solver, type, gpu_alone && !type_is_single(type));
    starcg_solver_free(solver);
    MUST(starcg_finalize());
    return passed;
}

/* A constant diagonal needs no weights, and the new one does. */
static bool one_reduction_outlasts_a_timing_and_a_new_diagonal(const char *device)
{
    const int32_t places[] = {0, 1, 2};
    starcg_matrix *diagonal = NULL;
    starcg_outcome outcome = STARCG_COMPLETED;
    MUST(starcg_matrix_from_coo(3, 3, 3, places, places, STARCG_DOUBLE, (double[]){2, 2, 2}, 0, &diagonal));
    starcg_solver *const solver = SOLVER(diagonal, "device", device, "method", "single-reduction", "iterations", "1");
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, 3, x, 3, 0));
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, 3, (double[]){1, 2, 4}, STARCG_KEEP_NOTHING));
    MUST(starcg_solver_set(solver, "iterations", "off"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, 3, x, 3, 0));
    MUST(starcg_solver_outcome(solver, 0, &outcome));
    starcg_solver_free(solver);
    starcg_matrix_free(diagonal);
    return outcome == STARCG_CONVERGED && fabs(4 * x[2] / b[2] - 1) < 1e-12;
}

static bool multigrid_outlasts_new_values_and_then_more_columns(const char *device)
{
    starcg_matrix *const grid = generated_matrix("gen:diffusion7:11");
    starcg_solver *const solver = SOLVER(grid, "device", device, "precond", "amg");
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    const double iterations = number(solver, "iterations", 0);
    for (int64_t i = 0; i < grid->csr.starts[grid->csr.rows]; i++)
        other[i] = 3 * grid->csr.values[i];
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, grid->csr.starts[grid->csr.rows], other,
                                     STARCG_KEEP_NOTHING));
    const bool solved = starcg_solve(solver, STARCG_DOUBLE, 2, b, ROWS, x, ROWS, 0) == STARCG_OK &&
                        number(solver, "iterations", 0) == iterations;
    starcg_solver_free(solver);
    starcg_matrix_free(grid);
    return solved;
}

int main(void)
{
    matrix = random_definite_matrix(ROWS, false);
    for (int64_t i = 0; i < (int64_t)ROWS * COLUMNS; i++)
        b[i] = random_real();
    on_each_device("new options and values keep the setup", takes_new_options_and_values);
    on_each_device("one reduction outlasts a timing and a new diagonal",
                   one_reduction_outlasts_a_timing_and_a_new_diagonal);
    on_each_device("multigrid outlasts new values and then more columns",
                   multigrid_outlasts_new_values_and_then_more_columns);
    on_each_device("the monitor hears every iteration and can stop", obeys_the_monitor);
    on_each_device("b and x in handles", solves_in_handles);
    starcg_matrix_free(matrix);
    return tap_done();
}
