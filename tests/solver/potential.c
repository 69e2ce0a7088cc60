/* starcg_solver_update_potential. */
#include <math.h>

#include "linop/context.h"
#include "solver/solver.h"
#include "tests/support/grids.h"

enum { POINTS = 10 * 9 * 11, SUPPORT = 300 };

static double b[POINTS], first[POINTS], second[POINTS], spiked[POINTS], projector[SUPPORT];

/* With one projector, whose support crosses the cuts. The caller frees the coupling. */
static starcg_grid grid_with(const double *potential)
{
    static const starcg_run run = {250, SUPPORT};
    static const starcg_volume volume = {&run, 1, projector, 1, 0, NULL};
    starcg_grid grid = {.size = sizeof grid,
                        .points = {10, 9, 11},
                        .spacing = {1, 0.8, 1.2},
                        .wrap = {{1, 0}, {0, 0}, {-1, 0}},
                        .potential = potential,
                        .volumes = &volume,
                        .volume_count = 1,
                        .order = 6};
    MUST(starcg_matrix_from_csr(1, 1, (int32_t[]){0, 1}, (int32_t[]){0}, STARCG_DOUBLE, (double[]){0.05}, 0,
                                &grid.coupling));
    return grid;
}

static starcg_matrix *matrix_with(const double *potential)
{
    const starcg_grid grid = grid_with(potential);
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_grid(&grid, &matrix));
    starcg_matrix_free(grid.coupling);
    return matrix;
}

static starcg_solver *solver_for(const double *potential, const char *device, const char *precond)
{
    starcg_matrix *const matrix = matrix_with(potential);
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", "3", "precond", precond);
    starcg_matrix_free(matrix);
    return solver;
}

static void solve(starcg_solver *solver, double *x)
{
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, POINTS, x, POINTS, 0));
}

static bool solve_alike(starcg_solver *one, starcg_solver *other)
{
    double x[POINTS], y[POINTS];
    solve(one, x);
    solve(other, y);
    return same_bytes(x, y, sizeof x);
}

/* The first update comes before the setup. No potential makes Jacobi the identity, and the spike scales the test. */
static bool equals_a_fresh_solver(const char *device)
{
    static const char *const preconds[] = {"auto", "none", "amg", "ic", "chebyshev"};
    const double *const potentials[] = {second, NULL, spiked, first};
    bool same = true;
    start_workers(device);
    for (size_t i = 0; i < sizeof preconds / sizeof *preconds; i++) {
        starcg_solver *const solver = solver_for(first, device, preconds[i]);
        for (size_t j = 0; j < sizeof potentials / sizeof *potentials; j++) {
            starcg_solver *const fresh = solver_for(potentials[j], device, preconds[i]);
            MUST(starcg_solver_update_potential(solver, potentials[j], STARCG_KEEP_NOTHING));
            same = same && solve_alike(solver, fresh);
            starcg_solver_free(fresh);
        }
        starcg_solver_free(solver);
    }
    MUST(starcg_finalize());
    return same;
}

static void precondition_from(starcg_solver *solver, const double *potential)
{
    const starcg_grid grid = grid_with(potential);
    starcg_matrix *matrix = NULL;
    MUST(starcg_preconditioning_matrix_from_grid(&grid, &matrix));
    MUST(starcg_solver_set_preconditioning_matrix(solver, matrix));
    starcg_matrix_free(matrix);
    starcg_matrix_free(grid.coupling);
}

/* A pool that was made anew would lack the extra entry. */
static int64_t mark(struct pool *pool)
{
    MUST(pool_handles(pool, 1) == NULL);
    return pool->count;
}

static bool keeps_setup_and_multigrid(starcg_solver *solver, starcg_solver *expected, starcg_keep keep)
{
    double x[POINTS];
    solve(solver, x);
    struct setup *const setup = &solver->setup;
    const int64_t slabs = mark(&((starcg_context *)setup->a)->pool), vectors = mark(&setup->krylov.pool),
                  levels = mark(&setup->m->vectors);
    MUST(starcg_solver_update_potential(solver, second, keep));
    EXPECT(solve_alike(solver, expected));
    EXPECT(((starcg_context *)setup->a)->pool.count == slabs && setup->krylov.pool.count == vectors);
    EXPECT(setup->m->vectors.count == levels);
    return true;
}

static bool keeps_what_it_can(const char *device)
{
    start_workers(device);
    starcg_solver *const own = solver_for(first, device, "amg"), *const given = solver_for(first, device, "amg");
    starcg_solver *const expected = solver_for(second, device, "amg");
    double x[POINTS];
    precondition_from(given, first);
    precondition_from(expected, first);
    bool passed = keeps_setup_and_multigrid(own, expected, STARCG_KEEP_PRECONDITIONER) &&
                  keeps_setup_and_multigrid(given, expected, STARCG_KEEP_NOTHING);

    const int64_t slabs = mark(&((starcg_context *)own->setup.a)->pool);
    MUST(starcg_solver_update_potential(own, spiked, STARCG_KEEP_AGGREGATES));
    solve(own, x);
    passed = passed && ((starcg_context *)own->setup.a)->pool.count == slabs && number(own, "iterations", 0) < 30;
    starcg_solver_free(own);
    starcg_solver_free(given);
    starcg_solver_free(expected);
    MUST(starcg_finalize());
    return passed;
}

static bool leaves_a_shared_matrix_alone(void)
{
    starcg_matrix *const matrix = matrix_with(first);
    starcg_solver *const updated = SOLVER(matrix, "device", "cpu", "blocks", "3");
    starcg_solver *const expected = solver_for(first, "cpu", "auto");
    EXPECT(solve_alike(updated, expected));
    MUST(starcg_solver_update_potential(updated, second, STARCG_KEEP_NOTHING));
    starcg_solver *const later = SOLVER(matrix, "device", "cpu", "blocks", "3");
    starcg_matrix_free(matrix);
    EXPECT(!solve_alike(updated, expected) && solve_alike(later, expected));
    starcg_solver_free(updated);
    starcg_solver_free(later);
    starcg_solver_free(expected);
    return true;
}

static bool outlasts_a_new_setup(void)
{
    starcg_solver *const solver = solver_for(first, "cpu", "amg"), *const fresh = solver_for(second, "cpu", "ic");
    EXPECT(!solve_alike(solver, fresh));
    MUST(starcg_solver_update_potential(solver, second, STARCG_KEEP_PRECONDITIONER));
    MUST(starcg_solver_set(solver, "precond", "ic"));
    EXPECT(solve_alike(solver, fresh));
    starcg_solver_free(solver);
    starcg_solver_free(fresh);
    return true;
}

static bool refuses_bad_input(void)
{
    starcg_solver *const solver = solver_for(first, "cpu", "jacobi");
    double bad[POINTS] = {0}, before[POINTS], after[POINTS];
    MUST(starcg_solver_set(solver, "precision", "single"));
    solve(solver, before);
    bad[6] = INFINITY;
    EXPECT(refused(starcg_solver_update_potential(solver, bad, STARCG_KEEP_NOTHING), "point 7"));
    bad[6] = 1e60;
    EXPECT(refused(starcg_solver_update_potential(solver, bad, STARCG_KEEP_NOTHING), "single precision"));
    EXPECT(refused(starcg_solver_update_potential(solver, second, (starcg_keep)4), "keep"));
    EXPECT(refused(starcg_solver_update_potential(NULL, second, STARCG_KEEP_NOTHING), "NULL"));
    EXPECT(number(solver, "iterations", 0) > 0);
    solve(solver, after);
    EXPECT(same_bytes(before, after, sizeof before));
    starcg_solver_free(solver);

    starcg_matrix *const stored = random_definite_matrix(20, false);
    starcg_solver *const other = SOLVER(stored, "device", "cpu");
    EXPECT(refused(starcg_solver_update_potential(other, second, STARCG_KEEP_NOTHING), "starcg_matrix_from_grid"));
    starcg_solver_free(other);
    starcg_matrix_free(stored);
    return true;
}

int main(void)
{
    random_seed(1);
    fill_randomly(b, POINTS);
    fill_randomly(projector, SUPPORT);
    for (int64_t i = 0; i < POINTS; i++) {
        first[i] = 1 + random_real();
        second[i] = 0.3 + 0.5 * random_real();
        spiked[i] = i == 17 ? 1e8 : second[i];
    }
    on_each_device("an updated solver gives the bytes of a fresh one", equals_a_fresh_solver);
    on_each_device("an update keeps the slabs, the vectors and the preconditioner", keeps_what_it_can);
    start_workers("cpu");
    tap_result(leaves_a_shared_matrix_alone(), "a shared matrix does not change");
    tap_result(outlasts_a_new_setup(), "the new potential outlasts a new setup");
    tap_result(refuses_bad_input(), "bad input is refused, and the old potential kept");
    MUST(starcg_finalize());
    return tap_done();
}
