/* The grid operator with random ingredients, against its definition. generators.py compares grid:N with the assembled
 * matrix. */
#include <math.h>

#include "tests/support/grids.h"
#include "tests/support/solving.h"
#include "tests/support/volumes.h"

static void reference(const starcg_grid *grid, const struct random_volumes *volumes, wide *x, wide *y)
{
    wide c[COEFFICIENTS] = {0}, coupled[COEFFICIENTS];
    long double scale = 0;
    local_reference(grid, x, y);
    volumes_reference(volumes, 0, false, x, c);
    for (int64_t m = 0; m < COEFFICIENTS; m++)
        coupled[m] = row_reference(&grid->coupling->csr, m, c, &scale);
    volumes_reference(volumes, 0, true, y, coupled);
}

static bool check_grid(struct trial *trial, const char *device, starcg_type type, const char *blocks)
{
    starcg_grid grid = random_grid(type_is_complex(type));
    grid.coupling = random_definite_matrix(COEFFICIENTS, type_is_complex(type));
    const int64_t count = grid.points[0] * grid.points[1] * grid.points[2];
    const struct random_volumes volumes = random_volumes(trial, count, type);
    double *const potential = scratch(trial, count, sizeof *potential);
    void *const x = scratch(trial, count, type_size(type)), *const y = scratch(trial, count, type_size(type));
    wide *const wide_x = scratch(trial, count, sizeof(wide)), *const expected = scratch(trial, count, sizeof(wide));
    for (int64_t i = 0; i < count; i++) {
        const starcg_scalar value = random_scalar(type);
        potential[i] = random_real();
        wide_x[i] = wide_of(value);
        set_vector_element(type, x, i, (starcg_scalar){value.re, value.im});
    }
    grid.potential = potential, grid.volumes = volumes.each, grid.volume_count = volumes.count;
    reference(&grid, &volumes, wide_x, expected);

    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_grid(&grid, &matrix));
    memset(potential, 0, (size_t)count * sizeof *potential); /* it was copied */
    starcg_matrix_free(grid.coupling);
    starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", blocks);
    MUST(starcg_solver_multiply(solver, type, x, y));
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    long double scale = 20;
    for (int64_t i = 0; i < count; i++)
        scale = fmaxl(scale, cabsl(expected[i]));
    for (int64_t i = 0; i < count; i++)
        EXPECT(close_to(vector_element(type, y, i).re + vector_element(type, y, i).im * I, expected[i], scale, type));
    return true;
}

static bool matches_its_definition(const char *device)
{
    static const char *const blocks[] = {"1", "2", "3", "5", "12"};
    bool passed = true;
    start_workers(device);
    random_seed(3);
    for (int32_t i = 0; i < 100 && passed; i++) {
        struct trial trial = {0};
        passed = check_grid(&trial, device, i % TYPE_COUNT, blocks[i % 5]);
        pool_free(&trial.pool);
    }
    MUST(starcg_finalize());
    return passed;
}

static void multiply(const starcg_grid *grid, const char *device, const char *blocks, starcg_type type, const void *x,
                     void *y)
{
    starcg_solver *const solver = GRID_SOLVER(grid, "device", device, "blocks", blocks);
    MUST(starcg_solver_multiply(solver, type, x, y));
    starcg_solver_free(solver);
}

/* With 12 blocks every slab is one plane, and so thinner than any radius but the first. */
static bool any_cut_gives_the_same_bytes(const char *device)
{
    static const char *const blocks[] = {"2", "4", "12"};
    double x[2 * MOST_POINTS], whole[2 * MOST_POINTS], cut[2 * MOST_POINTS];
    bool same = true;
    start_workers(device);
    random_seed(4);
    for (int32_t i = 0; i < 24; i++) {
        const starcg_type type = i % 2 ? STARCG_COMPLEX_DOUBLE : STARCG_DOUBLE;
        starcg_grid grid = random_grid(type_is_complex(type));
        if (i == 0) /* a line, for which some blocks are empty */
            grid.points[0] = MOST_POINTS, grid.points[1] = grid.points[2] = 1;
        fill_randomly(x, 2 * (int64_t)MOST_POINTS);
        multiply(&grid, device, "1", type, x, whole);
        for (size_t j = 0; j < sizeof blocks / sizeof *blocks; j++) {
            multiply(&grid, device, blocks[j], type, x, cut);
            same = same && memcmp(whole, cut, (size_t)points_of(&grid) * type_size(type)) == 0;
        }
    }
    MUST(starcg_finalize());
    return same;
}

/* x'(A y) = (A x)'y. */
static bool is_hermitian(void)
{
    double complex x[MOST_POINTS], y[MOST_POINTS], ax[MOST_POINTS], ay[MOST_POINTS];
    double worst = 0;
    start_workers("cpu");
    random_seed(5);
    for (int32_t i = 0; i < 40; i++) {
        const starcg_grid grid = random_grid(true);
        double complex difference = 0;
        fill_randomly((double *)x, 2 * (int64_t)MOST_POINTS);
        fill_randomly((double *)y, 2 * (int64_t)MOST_POINTS);
        multiply(&grid, "cpu", "3", STARCG_COMPLEX_DOUBLE, x, ax);
        multiply(&grid, "cpu", "3", STARCG_COMPLEX_DOUBLE, y, ay);
        for (int64_t j = 0; j < points_of(&grid); j++)
            difference += conj(x[j]) * ay[j] - conj(ax[j]) * y[j];
        worst = fmax(worst, cabs(difference));
    }
    MUST(starcg_finalize());
    return worst < 1e-11;
}

/* The memory after the shorter struct holds an order, which must not be read. */
static bool a_struct_without_an_order_means_the_second(const char *device)
{
    enum { POINTS = 7 * 6 * 5 };
    starcg_grid grid = {.points = {7, 6, 5}, .spacing = {1, 0.5, 2}, .wrap = {{1, 0}, {0, 0}, {-1, 0}}};
    const struct {
        size_t size;
        int64_t order;
    } forms[] = {{sizeof grid, 2}, {sizeof grid, 0}, {offsetof(starcg_grid, order), 8}};
    double b[POINTS], x[3][POINTS];
    start_workers(device);
    random_seed(6);
    fill_randomly(b, POINTS);
    for (int32_t i = 0; i < 3; i++) {
        grid.size = forms[i].size, grid.order = forms[i].order;
        starcg_solver *const solver = GRID_SOLVER(&grid, "device", device, "blocks", "1");
        MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, POINTS, x[i], POINTS, 0));
        starcg_solver_free(solver);
    }
    MUST(starcg_finalize());
    return same_bytes(x[0], x[1], sizeof *x) && same_bytes(x[0], x[2], sizeof *x);
}

static bool refuses_a_bad_grid(void)
{
    starcg_grid grid = {
        .size = sizeof grid, .points = {2, 0, 2}, .spacing = {1, 1, 0}, .wrap = {{2, 0}}, .volume_count = 1};
    starcg_matrix *matrix = NULL;
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "coupling"));
    grid.volume_count = 0;
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "axis 0"));
    grid.wrap[0].re = 1;
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "points"));
    grid.points[1] = 1;
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "axis 2"));
    grid.spacing[2] = 1;
    grid.potential = (double[]){0, 0, NAN, 0};
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "point 3"));
    EXPECT(refused(starcg_preconditioning_matrix_from_grid(&grid, &matrix), "point 3"));
    grid.potential = NULL;
    const int64_t orders[] = {-2, 1, 3, 9, 10, INT64_MAX - 1};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        grid.order = orders[i];
        EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "2, 4, 6 or 8"));
        EXPECT(refused(starcg_preconditioning_matrix_from_grid(&grid, &matrix), "2, 4, 6 or 8"));
    }
    grid.order = 8;
    grid.points[0] = grid.points[1] = grid.points[2] = 1 << 30;
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "number of points"));
    EXPECT(refused(starcg_preconditioning_matrix_from_grid(&grid, &matrix), "number of points"));
    grid.size = offsetof(starcg_grid, coupling);
    EXPECT(refused(starcg_matrix_from_grid(&grid, &matrix), "sizeof"));
    EXPECT(refused(starcg_preconditioning_matrix_from_grid(NULL, &matrix), "NULL"));
    EXPECT(refused(starcg_matrix_read("grid:4:order3", NULL, &matrix), ":order8"));
    EXPECT(refused(starcg_matrix_read("grid:4:order", NULL, &matrix), ":order8"));
    EXPECT(refused(starcg_matrix_read("grid:4:order4:order4", NULL, &matrix), ":order8"));
    return true;
}

static bool members_of_a_later_release_are_not_ignored(void)
{
    struct {
        starcg_grid grid;
        int64_t later;
    } newer = {{.size = sizeof newer, .points = {2, 2, 2}, .spacing = {1, 1, 1}}, 0};
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_grid(&newer.grid, &matrix));
    starcg_matrix_free(matrix);
    newer.later = 1;
    return refused(starcg_matrix_from_grid(&newer.grid, &matrix), "later release");
}

int main(void)
{
    on_each_device("the grid operator matches its definition", matches_its_definition);
    on_each_device("a product has the same bytes for any cut", any_cut_gives_the_same_bytes);
    tap_result(is_hermitian(), "it is Hermitian");
    on_each_device("a struct without an order means the second", a_struct_without_an_order_means_the_second);
    tap_result(refuses_a_bad_grid(), "a bad grid is refused");
    tap_result(members_of_a_later_release_are_not_ignored(), "members of a later release are not ignored");
    return tap_done();
}
