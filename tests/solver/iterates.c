/* STARCG_UPDATE_X: the monitor finds each iterate in x. */
#include <math.h>

#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 24, ROWS = SIDE * SIDE, COLUMNS = 2 };

static double b[ROWS * COLUMNS], x[ROWS * COLUMNS], unwatched[ROWS * COLUMNS];
static starcg_matrix *matrix;

struct comparison {
    int64_t calls;
    double slack, worst; /* of |b - A x| against the residual that the monitor was told, in units of the slack */
};

static int compare(void *data, int64_t column, int64_t iteration, double residual)
{
    struct comparison *const comparison = data;
    const double found = real_residual(matrix, b + column * ROWS, x + column * ROWS);
    (void)iteration;
    comparison->calls++;
    comparison->worst = fmax(comparison->worst, fabs(found - residual) / (comparison->slack + 1e-3 * residual));
    return 0;
}

static bool shows_each_iterate(const char *const *settings, uint32_t flags, double slack)
{
    struct comparison comparison = {.slack = slack};
    starcg_solver *const solver = solver_with(matrix, NULL, settings);
    for (size_t i = 0; i < sizeof x / sizeof *x; i++)
        x[i] = unwatched[i] = random_real();
    MUST(starcg_solve(solver, STARCG_DOUBLE, COLUMNS, b, ROWS, unwatched, ROWS, flags));
    MUST(starcg_solver_set_monitor(solver, compare, &comparison));
    MUST(starcg_solve(solver, STARCG_DOUBLE, COLUMNS, b, ROWS, x, ROWS, flags | STARCG_UPDATE_X));
    const double iterations = number(solver, "iterations", 0) + number(solver, "iterations", 1);
    starcg_solver_free(solver);
    tap_note("%s: %.0f iterations, worst %.2g", settings[1], iterations, comparison.worst);
    EXPECT(iterations > 10 && (double)comparison.calls == iterations + COLUMNS && comparison.worst <= 1);
    EXPECT(memcmp((void *)x, (void *)unwatched, sizeof x) == 0);
    return true;
}

/* With no preconditioner, MINRES too reports the plain residual. */
static bool of_each_method(const char *device)
{
    static const char *const methods[] = {"cg", "single-reduction", "flexible-cg", "minres", "cocg", "bicgstab"};
    for (size_t i = 0; i < 6; i++)
        EXPECT(shows_each_iterate(
            (const char *[]){"method", methods[i], "precond", "none", "device", device, "blocks", "2", NULL},
            i % 2 ? STARCG_USE_GUESS : 0, 1e-10));
    return true;
}

static bool with_fusion_and_reordering(const char *device)
{
    return shows_each_iterate((const char *[]){"precond", "jacobi", "reorder", "rcm", "device", device, NULL},
                              STARCG_USE_GUESS, 1e-10) &&
           shows_each_iterate((const char *[]){"precond", "amg", "device", device, NULL}, 0, 1e-10);
}

int main(void)
{
    random_seed(3);
    matrix = random_laplacian(SIDE, false);
    for (size_t i = 0; i < sizeof b / sizeof *b; i++)
        b[i] = random_real();
    MUST(starcg_init(-1, -1));
    on_each_device("x has the monitor's residual, with each method", of_each_method);
    on_each_device("and with Jacobi, a new order or multigrid", with_fusion_and_reordering);
    starcg_matrix_free(matrix);
    MUST(starcg_finalize());
    return tap_done();
}
