/* Sequences of systems: new values, changing patterns, and STARCG_KEEP_AUTO. */
#include <math.h>

#include "precond/amg/cycle.h"
#include "precond/cholesky/loader.h"
#include "solver/auto/costs.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 60, ROWS = SIDE * SIDE, STEPS = 24 };

static double b[ROWS], x[ROWS];

/* A grounded plane grid whose conductivity varies by exp(2 contrast) in stripes. With `braced` above 0, every so many
 * nodes have a far edge too. */
static starcg_matrix *striped_grid(double contrast, int32_t braced)
{
    static int32_t rows[10 * ROWS], columns[10 * ROWS];
    static double values[10 * ROWS];
    starcg_matrix *matrix = NULL;
    int32_t count = 0;
    for (int32_t i = 0; i < ROWS; i++) {
        const int32_t line = i / SIDE, others[] = {i % SIDE > 0 ? i - 1 : -1, i - SIDE,
                                                   braced > 0 && i % braced == 0 ? i - ROWS / 2 : -1};
        const double weight = exp(contrast * sin(0.3 * (i % SIDE)) * cos(0.2 * line));
        rows[count] = columns[count] = i, values[count++] = i < SIDE;
        for (int32_t j = 0; j < 3; j++)
            for (int32_t term = 0; others[j] >= 0 && term < 3; term++) {
                rows[count] = term < 2 ? i : others[j], columns[count] = term == 0 ? i : others[j];
                values[count++] = term == 1 ? -weight : weight;
            }
        b[i] = 1;
    }
    MUST(starcg_matrix_from_coo(ROWS, ROWS, count, rows, columns, STARCG_DOUBLE, values, STARCG_ONE_TRIANGLE, &matrix));
    return matrix;
}

/* Gives the iterations, or infinity for a wrong x. */
static double solve_with(starcg_solver *solver, double contrast, int32_t braced, starcg_keep keep)
{
    starcg_matrix *const matrix = striped_grid(contrast, braced);
    MUST(starcg_solver_update_matrix(solver, matrix, keep));
    const bool solved = starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0) == STARCG_OK &&
                        real_residual(matrix, b, x) <= 1.01e-8;
    starcg_matrix_free(matrix);
    return solved ? number(solver, "iterations", 0) : INFINITY;
}

static starcg_solver *solver_for(const char *precond, const char *device, const char *blocks)
{
    starcg_matrix *const matrix = striped_grid(0, 0);
    starcg_solver *const solver =
        SOLVER(matrix, "precond", precond, "device", device, "blocks", blocks, "stopping", "residual");
    starcg_matrix_free(matrix);
    return solver;
}

/* The far edges link blocks that had no link before. */
static bool patterns_change(const char *device)
{
    for (int32_t i = 0; precond_at(i) != NULL; i++) {
        const struct precond_type *const precond = precond_at(i);
        if (precond == &precond_none || (precond->direct && !cholesky_module_exists()))
            continue;
        starcg_solver *const solver = solver_for(precond->name, device, "3"), *const fresh = solver_for(precond->name,
                                                                                                        device, "3");
        EXPECT(isfinite(solve_with(solver, 0, 0, STARCG_KEEP_NOTHING)));
        const struct task_builder *const builder = solver->setup.builder;
        const double kept = solve_with(solver, 1, 50, STARCG_KEEP_PRECONDITIONER),
                     renewed = solve_with(solver, 1, 50, STARCG_KEEP_AGGREGATES),
                     afresh = solve_with(fresh, 1, 50, STARCG_KEEP_NOTHING);
        EXPECT(isfinite(kept) && isfinite(afresh) && (renewed == afresh || precond->block_local));
        EXPECT(precond->needs != NEEDS_ENTRIES || kept > renewed);
        EXPECT(isfinite(solve_with(solver, 0.5, 7, STARCG_KEEP_AUTO)) && solver->setup.builder == builder);
        starcg_solver_free(solver);
        starcg_solver_free(fresh);
    }
    return true;
}

/* As a caller's arrays give it: without coordinates. */
static starcg_matrix *bare_copy(const char *name)
{
    starcg_matrix *const generated = generated_matrix(name), *copy = NULL;
    const struct csr *const csr = &generated->csr;
    int32_t *const starts = malloc((size_t)(csr->rows + 1) * sizeof *starts);
    MUST(starts == NULL);
    for (int64_t row = 0; row <= csr->rows; row++)
        starts[row] = (int32_t)csr->starts[row];
    MUST(starcg_matrix_from_csr(csr->rows, csr->rows, starts, csr->columns, STARCG_DOUBLE, csr->values, 0, &copy));
    starcg_matrix_free(generated);
    free(starts);
    return copy;
}

/* From the second update on, a GPU has the pattern already. A refused update comes in between. */
static bool values_change(const char *device)
{
    static double load[40 * 40 * 40], found[40 * 40 * 40];
    starcg_matrix *const first = bare_copy("gen:diffusion7:40");
    const int64_t rows = first->csr.rows, count = first->csr.starts[rows];
    for (int64_t row = 0; row < rows; row++)
        load[row] = 1;
    starcg_solver *const solver = SOLVER(first, "precond", "amg", "device", device);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, load, rows, found, rows, 0));
    for (int32_t step = 1; step <= 4; step++) {
        starcg_matrix *const next = bare_copy("gen:diffusion7:40");
        for (int64_t row = 0; row < rows; row++)
            for (int64_t at = next->csr.starts[row]; at < next->csr.starts[row + 1]; at++)
                next->csr.values[at] *= next->csr.columns[at] == row ? 1 + 0.01 * step : 1;
        const double seventh = next->csr.values[7];
        next->csr.values[7] = step == 3 ? NAN : seventh;
        const starcg_status status =
            starcg_solver_update_values(solver, STARCG_DOUBLE, count, next->csr.values, STARCG_KEEP_AGGREGATES);
        next->csr.values[7] = seventh;
        EXPECT(step == 3 ? refused(status, "finite") : status == STARCG_OK);
        MUST(starcg_solve(solver, STARCG_DOUBLE, 1, load, rows, found, rows, 0));
        EXPECT((real_residual(next, load, found) <= 1.01e-8) == (step != 3));
        EXPECT(step == 3 || strcmp(device, "cuda") != 0 || solver->gpu_pattern != NULL);
        starcg_matrix_free(next);
    }
    starcg_solver_free(solver);
    starcg_matrix_free(first);
    return true;
}

/* A solid without coordinates. Doubled values give the same cycle. Spoiling the stored rotations shows that they are
 * the ones in use. */
static bool recovered_modes_are_kept(const char *device)
{
    enum { SOLID_ROWS = 3 * 10 * 10 * 10 };
    static double values[81 * SOLID_ROWS];
    starcg_matrix *const solid = bare_copy("gen:elasticity:10");
    const struct csr *const csr = &solid->csr;
    const int64_t count = csr->starts[SOLID_ROWS];
    starcg_solver *const solver = SOLVER(solid, "precond", "amg", "device", device);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, SOLID_ROWS, x, SOLID_ROWS, 0));
    const double iterations = number(solver, "iterations", 0);
    const struct hierarchy *const hierarchy = &((const struct multigrid *)solver->setup.m)->hierarchy;
    for (int64_t at = 0; at < count; at++)
        values[at] = 2 * csr->values[at];
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, values, STARCG_KEEP_AGGREGATES));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, SOLID_ROWS, x, SOLID_ROWS, 0));
    double *const modes = hierarchy->aggregates->modes;
    EXPECT(modes != NULL && number(solver, "iterations", 0) == iterations && hierarchy->modes == 6);
    for (int32_t row = 0; row < SOLID_ROWS; row++)
        modes[6 * row + 3] = modes[6 * row + 4] = modes[6 * row + 5] = 0;
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, csr->values, STARCG_KEEP_AGGREGATES));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, SOLID_ROWS, x, SOLID_ROWS, 0));
    EXPECT(number(solver, "iterations", 0) > iterations && real_residual(solid, b, x) <= 1.01e-8);
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, csr->values, STARCG_KEEP_NOTHING));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, SOLID_ROWS, x, SOLID_ROWS, 0));
    EXPECT(number(solver, "iterations", 0) == iterations);
    starcg_solver_free(solver);
    starcg_matrix_free(solid);
    return true;
}

static bool a_refused_matrix_changes_nothing(void)
{
    static const int32_t rows[] = {0, 0, 1}, columns[] = {0, 1, 1};
    static const double values[] = {1, NAN, 1};
    starcg_solver *const solver = solver_for("amg", "cpu", "1");
    starcg_matrix *const smaller = generated_matrix("gen:poisson5:10"), *const own = striped_grid(1, 0),
                         *lopsided = NULL, *grid = NULL;
    const double iterations = solve_with(solver, 1, 0, STARCG_KEEP_NOTHING);
    MUST(starcg_matrix_from_coo(ROWS, ROWS, 3, rows, columns, STARCG_DOUBLE, values, 0, &lopsided));
    MUST(starcg_matrix_read("grid:6", NULL, &grid));
    EXPECT(refused(starcg_solver_update_matrix(solver, smaller, STARCG_KEEP_AUTO), "must have 3600 rows"));
    EXPECT(refused(starcg_solver_update_matrix(solver, lopsided, STARCG_KEEP_AUTO), "finite"));
    EXPECT(refused(starcg_solver_update_matrix(solver, grid, STARCG_KEEP_AUTO), "matrix-free"));
    EXPECT(refused(starcg_solver_update_matrix(solver, NULL, STARCG_KEEP_AUTO), "NULL"));
    EXPECT(refused(starcg_solver_update_matrix(solver, own, (starcg_keep)4), "keep"));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, x, ROWS, 0));
    EXPECT(number(solver, "iterations", 0) == iterations && real_residual(own, b, x) <= 1.01e-8);
    starcg_solver_free(solver);
    starcg_matrix_free(smaller);
    starcg_matrix_free(own);
    starcg_matrix_free(lopsided);
    starcg_matrix_free(grid);
    return true;
}

/* The iterations of a sequence, with each setup counted as the cost model does. */
static double work_of_sequence(const char *precond, double drift, starcg_keep keep, int32_t *setups)
{
    starcg_solver *const solver = solver_for(precond, "cpu", "1");
    double work = 0;
    *setups = 0;
    for (int32_t step = 0; step < STEPS; step++) {
        work += solve_with(solver, drift * step, 0, keep);
        *setups += solver->setup.automatic.service.steps == 0;
    }
    const struct costs costs = costs_of(solver, solver->setup.precond, 1);
    starcg_solver_free(solver);
    return work + *setups * costs.setup / costs.iteration;
}

static bool keeps_what_pays(const char *precond, double drift, int32_t fewest_setups, int32_t most_setups)
{
    int32_t setups = 0;
    const double always = work_of_sequence(precond, drift, STARCG_KEEP_NOTHING, &setups),
                 never = work_of_sequence(precond, drift, STARCG_KEEP_PRECONDITIONER, &setups),
                 judged = work_of_sequence(precond, drift, STARCG_KEEP_AUTO, &setups);
    tap_note("%s: %.0f iterations' work in %d setups, against %.0f and %.0f", precond, judged, setups, always, never);
    EXPECT(isfinite(judged) && judged <= 1.15 * fmin(always, never) && setups >= fewest_setups &&
           setups <= most_setups);
    return true;
}

static bool a_sudden_change_is_met_within_the_solve(void)
{
    starcg_solver *const judged = solver_for("amg", "cpu", "1"), *const kept = solver_for("amg", "cpu", "1");
    EXPECT(solve_with(judged, 0, 0, STARCG_KEEP_AUTO) == solve_with(kept, 0, 0, STARCG_KEEP_PRECONDITIONER));
    EXPECT(4 * solve_with(judged, 4, 0, STARCG_KEEP_AUTO) < solve_with(kept, 4, 0, STARCG_KEEP_PRECONDITIONER));
    EXPECT(judged->results->history.abandoned > 0);
    starcg_solver_free(judged);
    starcg_solver_free(kept);
    return true;
}

int main(void)
{
    MUST(starcg_init(1, -1));
    on_each_device("the pattern changes under each preconditioner", patterns_change);
    on_each_device("the values change", values_change);
    on_each_device("recovered modes are kept with the aggregates", recovered_modes_are_kept);
    tap_result(a_refused_matrix_changes_nothing(), "a refused matrix changes nothing");
    tap_result(keeps_what_pays("amg", 0.001, 1, 1), "multigrid is kept through a slow drift");
    tap_result(keeps_what_pays("amg", 0.1, 2, STEPS / 2), "and built again now and then in a fast one");
    if (cholesky_module_exists())
        tap_result(keeps_what_pays("cholesky", 0.1, STEPS / 3, STEPS), "a factor is renewed often");
    else
        tap_skip("a factor is renewed often", "built without CHOLMOD");
    tap_result(a_sudden_change_is_met_within_the_solve(), "a sudden change is met within the solve");
    MUST(starcg_finalize());
    return tap_done();
}
