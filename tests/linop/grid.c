/* The grid operator with random ingredients, against its definition. generators.py compares grid:N with the assembled
 * matrix. */
#include <math.h>

#include "tests/support/solving.h"
#include "tests/support/volumes.h"

static void reference(const starcg_grid *grid, const struct random_volumes *volumes, wide *x, wide *y)
{
    const int64_t *const n = grid->points, strides[3] = {n[1] * n[2], n[2], 1};
    wide c[COEFFICIENTS] = {0}, coupled[COEFFICIENTS];
    long double scale = 0;
    for (int64_t i = 0; i < volumes->points; i++) {
        y[i] = grid->potential[i] * x[i];
        for (int32_t axis = 0; axis < 3; axis++) {
            const int64_t at = i / strides[axis] % n[axis], distributed = (n[axis] - 1) * strides[axis];
            const wide before = at > 0 ? x[i - strides[axis]] : conjl(wide_of(grid->wrap[axis])) * x[i + distributed];
            const wide after = at < n[axis] - 1 ? x[i + strides[axis]] : wide_of(grid->wrap[axis]) * x[i - distributed];
            y[i] += (2 * x[i] - before - after) / (grid->spacing[axis] * grid->spacing[axis]);
        }
    }
    volumes_reference(volumes, 0, false, x, c);
    for (int64_t m = 0; m < COEFFICIENTS; m++)
        coupled[m] = row_reference(&grid->coupling->csr, m, c, &scale);
    volumes_reference(volumes, 0, true, y, coupled);
}

static bool check_grid(struct trial *trial, const char *device, starcg_type type, const char *blocks)
{
    const starcg_scalar wraps[] = {{0, 0}, {1, 0}, {-1, 0}, {0.6, 0.8}};
    starcg_grid grid = {.size = sizeof grid, .coupling = random_definite_matrix(COEFFICIENTS, type_is_complex(type))};
    for (int32_t axis = 0; axis < 3; axis++) {
        grid.points[axis] = 1 + random_below(9);
        grid.spacing[axis] = 1.5 + random_real();
        grid.wrap[axis] = wraps[random_below(3 + type_is_complex(type))];
    }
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
    long double scale = 10;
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
    MUST(starcg_init(strcmp(device, "cuda") == 0 ? 0 : 1, strcmp(device, "cpu") != 0));
    random_seed(3);
    for (int32_t i = 0; i < 40 && passed; i++) {
        struct trial trial = {0};
        passed = check_grid(&trial, device, i % TYPE_COUNT, blocks[i % 5]);
        pool_free(&trial.pool);
    }
    MUST(starcg_finalize());
    return passed;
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
    tap_result(refuses_a_bad_grid(), "a bad grid is refused");
    tap_result(members_of_a_later_release_are_not_ignored(), "members of a later release are not ignored");
    return tap_done();
}
