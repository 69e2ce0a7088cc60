/* The grid operator's order of convergence. It solves -laplacian u + V u = f on a box for an analytic u, and halves the
 * spacing. */
#include <math.h>

#include "tests/support/grids.h"

/* u is a product of a function of each coordinate, on [0, 1] stretched to the box's edge. */
enum profile {
    PERIODIC, /* exp(a sin 2 pi t) */
    BLOCH,    /* the same times exp(i ANGLE t) */
    ODD,      /* sin(pi t) exp(a cos pi t), which is odd about both walls */
    CURVED,   /* sin(pi t) exp(t), whose second derivative is not zero at the walls */
};

static const double ANGLE = 1.1, AMPLITUDE = 0.25, EDGES[3] = {1, 1.5, 0.8};

struct sample {
    double complex value, second; /* derivative */
};

/* Each profile is s exp(g). */
static struct sample sample_of(enum profile profile, double t)
{
    const double a = AMPLITUDE, w = profile <= BLOCH ? 2 * M_PI : M_PI, sine = sin(w * t), cosine = cos(w * t);
    const double complex k = profile == BLOCH ? ANGLE * I : 0;
    const double complex periodic[3] = {a * sine + k * t, a * w * cosine + k, -a * w * w * sine},
                         odd[3] = {a * cosine, -a * w * sine, -a * w * w * cosine}, curved[3] = {t, 1, 0};
    const double complex *const g = profile <= BLOCH ? periodic : profile == ODD ? odd : curved;
    const double one[3] = {1, 0, 0}, wave[3] = {sine, w * cosine, -w * w * sine};
    const double *const s = profile <= BLOCH ? one : wave;
    return (struct sample){s[0] * cexp(g[0]), (s[2] + 2 * s[1] * g[1] + s[0] * (g[2] + g[1] * g[1])) * cexp(g[0])};
}

/* The largest error of the solution, with so many spacings along each edge. */
static double error_of(const char *device, const enum profile profiles[3], int64_t order, int64_t cells)
{
    starcg_grid grid = {.size = sizeof grid, .order = order};
    starcg_type type = STARCG_DOUBLE;
    for (int32_t axis = 0; axis < 3; axis++) {
        const double angle = profiles[axis] == BLOCH ? ANGLE : 0;
        grid.points[axis] = cells - (profiles[axis] >= ODD);
        grid.spacing[axis] = EDGES[axis] / (double)cells;
        grid.wrap[axis] = profiles[axis] >= ODD ? (starcg_scalar){0, 0} : (starcg_scalar){cos(angle), sin(angle)};
        type = profiles[axis] == BLOCH ? STARCG_COMPLEX_DOUBLE : type;
    }
    const int64_t *const n = grid.points, count = points_of(&grid), strides[3] = {n[1] * n[2], n[2], 1};
    struct trial trial = {0};
    double *const potential = scratch(&trial, count, sizeof *potential), error = 0;
    double complex *const exact = scratch(&trial, count, sizeof *exact);
    void *const f = scratch(&trial, count, type_size(type)), *const u = scratch(&trial, count, type_size(type));
    for (int64_t i = 0; i < count; i++) {
        double complex value = 1, laplacian = 0;
        potential[i] = 20;
        for (int32_t axis = 0; axis < 3; axis++) {
            const int64_t at = i / strides[axis] % n[axis] + (profiles[axis] >= ODD);
            const double t = (double)at / (double)cells;
            const struct sample own = sample_of(profiles[axis], t);
            laplacian = laplacian * own.value + value * own.second / (EDGES[axis] * EDGES[axis]);
            value *= own.value;
            potential[i] += 5 * cos(2 * M_PI * t);
        }
        const double complex source = potential[i] * value - laplacian;
        set_vector_element(type, f, i, (starcg_scalar){creal(source), cimag(source)});
        exact[i] = value;
    }
    grid.potential = potential;
    starcg_solver *const solver =
        GRID_SOLVER(&grid, "device", device, "blocks", "3", "precond", "amg", "rtol", "1e-12");
    MUST(starcg_solve(solver, type, 1, f, count, u, count, 0));
    starcg_solver_free(solver);
    for (int64_t i = 0; i < count; i++)
        error = fmax(error, (double)cabsl(wide_of(vector_element(type, u, i)) - exact[i]));
    pool_free(&trial.pool);
    return error;
}

static bool converges(const char *device, const char *name, const enum profile profiles[3], int64_t most)
{
    bool passed = true;
    start_workers(device);
    for (int64_t order = 2; order <= 8; order += 2) {
        const double coarse = error_of(device, profiles, order, 16), fine = error_of(device, profiles, order, 32);
        const double measured = log2(coarse / fine);
        tap_note("%s, order %d: errors %.2e and %.2e, so order %.2f", name, (int)order, coarse, fine, measured);
        passed = passed && fabs(measured - (double)min64(order, most)) < 0.35;
    }
    MUST(starcg_finalize());
    return passed;
}

static bool when_periodic(const char *device)
{
    return converges(device, "periodic", (enum profile[]){PERIODIC, PERIODIC, PERIODIC}, 8);
}

static bool with_bloch_phases(const char *device)
{
    return converges(device, "Bloch", (enum profile[]){BLOCH, BLOCH, BLOCH}, 8);
}

static bool between_walls(const char *device)
{
    return converges(device, "walls", (enum profile[]){ODD, ODD, ODD}, 8);
}

static bool when_curved_at_a_wall(const char *device)
{
    return converges(device, "curved at a wall", (enum profile[]){CURVED, ODD, CURVED}, 2);
}

int main(void)
{
    on_each_device("each order holds on a periodic grid", when_periodic);
    on_each_device("each order holds with Bloch phases", with_bloch_phases);
    on_each_device("each order holds between walls", between_walls);
    on_each_device("a solution that is curved at a wall converges at the second order", when_curved_at_a_wall);
    return tap_done();
}
