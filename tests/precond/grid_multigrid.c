/* The grid operator's preconditioning matrix, and the preconditioners that are built from it. */
#include <math.h>

#include "tests/support/grids.h"

static bool check_matrix(starcg_grid grid)
{
    double potential[MOST_POINTS], shift = INFINITY;
    wide x[MOST_POINTS], y[MOST_POINTS];
    starcg_matrix *matrix = NULL;
    fill_randomly(potential, MOST_POINTS);
    grid.potential = potential;
    MUST(starcg_preconditioning_matrix_from_grid(&grid, &matrix));
    for (int32_t axis = 0; axis < 3; axis++)
        shift = is_zero(grid.wrap[axis]) ? 0 : fmin(shift, pow((double)grid.points[axis] * grid.spacing[axis], -2));
    for (int64_t i = 0; i < MOST_POINTS; i++) {
        potential[i] = fabs(potential[i]) + shift;
        x[i] = wide_of(random_scalar(STARCG_COMPLEX_DOUBLE));
    }
    grid.order = 2;
    local_reference(&grid, x, y);
    for (int64_t i = 0; i < points_of(&grid); i++) {
        long double scale = 0;
        EXPECT(close_to(row_reference(&matrix->csr, i, x, &scale), y[i], 30, STARCG_DOUBLE));
    }
    starcg_solver *const solver = GRID_SOLVER(&grid, "device", "cpu");
    MUST(starcg_solver_set_preconditioning_matrix(solver, matrix));
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

static bool matches_its_definition(void)
{
    random_seed(1);
    for (int32_t i = 0; i < 200; i++)
        EXPECT(check_matrix(random_grid(true)));
    return true;
}

static bool reports(const starcg_solver *solver, const char *name, const char *expected)
{
    const char *text = NULL;
    MUST(starcg_solver_text(solver, name, 0, &text));
    if (strcmp(text, expected) != 0)
        tap_note("the %s is %s, not %s", name, text, expected);
    return strcmp(text, expected) == 0;
}

/* A unit box with V = mean + 4 cos(2 pi x), and what the solver is to report. */
struct problem {
    int64_t points[3], order;
    starcg_scalar wrap;
    double mean;
    const char *precond, *used_precond, *used_method;
    size_t size; /* of the starcg_grid; 0 for all of it */
};

/* Infinite unless the reference confirms the solution, and the report is as expected. */
static double iterations_of(const char *device, struct problem problem)
{
    const starcg_type type = problem.wrap.im != 0 ? STARCG_COMPLEX_DOUBLE : STARCG_DOUBLE;
    starcg_grid grid = {.size = problem.size != 0 ? problem.size : sizeof grid, .order = problem.order};
    for (int32_t axis = 0; axis < 3; axis++) {
        grid.points[axis] = problem.points[axis];
        grid.spacing[axis] = 1 / (double)problem.points[0];
        grid.wrap[axis] = problem.points[axis] > 1 ? problem.wrap : (starcg_scalar){1, 0};
    }
    const int64_t count = points_of(&grid);
    struct trial trial = {0};
    double *const potential = scratch(&trial, count, sizeof *potential);
    double *const b = scratch(&trial, count, type_size(type)), *const x = scratch(&trial, count, type_size(type));
    for (int64_t i = 0; i < count; i++)
        potential[i] = problem.mean + 4 * cos(2 * M_PI * (double)i / (double)count);
    random_seed(2);
    fill_randomly(b, count * type_parts(type));
    grid.potential = potential;
    starcg_solver *const solver =
        GRID_SOLVER(&grid, "device", device, "blocks", "2", "method", "auto", "precond", problem.precond);
    const bool solved = starcg_solve(solver, type, 1, b, count, x, count, 0) == STARCG_OK &&
                        local_residual(&grid, type, b, x) < 1.1e-8 &&
                        reports(solver, "preconditioner", problem.used_precond) &&
                        reports(solver, "method", problem.used_method);
    const double iterations = solved ? number(solver, "iterations", 0) : INFINITY;
    starcg_solver_free(solver);
    pool_free(&trial.pool);
    return iterations;
}

static bool stays_flat(const char *device, struct problem problem, double most)
{
    double counts[2];
    for (int32_t i = 0; i < 2; i++) {
        problem.points[0] = problem.points[1] = problem.points[2] = i == 0 ? 16 : 32;
        counts[i] = iterations_of(device, problem);
    }
    tap_note("order %d, wrap %g%+gi, V about %g: %g and %g iterations", (int)problem.order, problem.wrap.re,
             problem.wrap.im, problem.mean, counts[0], counts[1]);
    return counts[0] <= most && counts[1] <= most && counts[1] <= 1.4 * counts[0] + 3;
}

static bool multigrid_is_flat(const char *device)
{
    const starcg_scalar wraps[] = {{0, 0}, {1, 0}, {-1, 0}, {-0.6, 0.8}};
    bool passed = true;
    start_workers(device);
    for (int32_t i = 0; i < 8; i++)
        passed &= stays_flat(
            device, (struct problem){{0}, 2 + 2 * (i / 2), wraps[(i + i / 4) % 4], 5, "amg", "amg", "cg", 0}, 25);
    MUST(starcg_finalize());
    return passed;
}

/* The Laplacian's lowest eigenvalues are 0 and 39.5, the second six times, so the operator has seven negative ones. */
static bool solves_an_indefinite_operator(const char *device)
{
    start_workers(device);
    const bool passed = stays_flat(device, (struct problem){{0}, 8, {1, 0}, -55, "amg", "amg", "minres", 0}, 70);
    MUST(starcg_finalize());
    return passed;
}

static bool the_others_beat_jacobi(const char *device)
{
    static const char *const names[] = {"jacobi", "ic", "chebyshev"};
    double counts[3];
    start_workers(device);
    for (int32_t i = 0; i < 3; i++)
        counts[i] =
            iterations_of(device, (struct problem){{16, 16, 16}, 4, {0.6, 0.8}, 5, names[i], names[i], "cg", 0});
    MUST(starcg_finalize());
    return counts[0] < INFINITY && counts[1] < 0.7 * counts[0] && counts[2] < 0.7 * counts[0];
}

static bool auto_takes_multigrid_where_it_pays(void)
{
    const struct problem problems[] = {
        {{160, 160, 1}, 4, {0, 0}, 5, "auto", "amg", "cg", 0},
        {{160, 160, 1}, 4, {0.6, 0.8}, 5, "auto", "amg", "cg", 0},
        {{160, 160, 1}, 4, {0, 0}, -25, "auto", "amg", "minres", 0},
        {{160, 160, 1}, 4, {0, 0}, 1e4, "auto", "jacobi", "cg", 0},
        {{16, 16, 16}, 4, {0, 0}, 5, "auto", "jacobi", "cg", 0},
        {{160, 160, 1}, 0, {0, 0}, 5, "auto", "jacobi", "cg", offsetof(starcg_grid, order)},
    };
    bool passed = true;
    start_workers("cpu");
    for (size_t i = 0; i < sizeof problems / sizeof *problems; i++)
        passed &= iterations_of("cpu", problems[i]) < INFINITY;
    MUST(starcg_finalize());
    return passed;
}

static starcg_status apply_nothing(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                                   const starpu_data_handle_t *out)
{
    (void)data, (void)state, (void)context, (void)in, (void)out;
    return STARCG_OK;
}

static bool a_users_operator_offers_no_matrix(void)
{
    const starcg_operation operation = {.size = sizeof operation, .name = "mine", .apply = apply_nothing};
    starcg_matrix *matrix = NULL;
    double x = 0;
    MUST(starcg_matrix_from_operation(&operation, 1, NULL, &matrix));
    starcg_solver *const solver = SOLVER(matrix, "precond", "amg");
    const bool passed = refused(starcg_solve(solver, STARCG_DOUBLE, 1, (double[]){1}, 1, &x, 1, 0), "matrix-free") &&
                        refused(starcg_solver_update_potential(solver, &x, STARCG_KEEP_NOTHING), "potential");
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return passed;
}

int main(void)
{
    tap_result(matches_its_definition(), "the preconditioning matrix matches its definition, and is accepted");
    on_each_device("multigrid's iterations stay flat at each order", multigrid_is_flat);
    on_each_device("multigrid solves an indefinite operator", solves_an_indefinite_operator);
    on_each_device("ic and chebyshev take fewer iterations than jacobi", the_others_beat_jacobi);
    tap_result(auto_takes_multigrid_where_it_pays(), "auto takes multigrid on fine grids");
    tap_result(a_users_operator_offers_no_matrix(), "a user's operator still needs a preconditioning matrix");
    return tap_done();
}
