#include "tests/support/grids.h"

#include <math.h>

starcg_grid random_grid(bool may_be_complex)
{
    const starcg_scalar wraps[] = {{0, 0}, {1, 0}, {-1, 0}, {0.6, 0.8}};
    starcg_grid grid = {.size = sizeof grid, .order = 2 * random_below(5)};
    for (int32_t axis = 0; axis < 3; axis++) {
        grid.points[axis] = 1 + random_below(MOST_ON_AXIS);
        grid.spacing[axis] = 1.5 + random_real();
        grid.wrap[axis] = wraps[random_below(3 + may_be_complex)];
    }
    return grid;
}

int64_t points_of(const starcg_grid *grid)
{
    return grid->points[0] * grid->points[1] * grid->points[2];
}

/* The weight of the second difference over a distance d: 2 (-1)^(d+1) r!^2 / (d^2 (r-d)! (r+d)!). */
static long double weight_of(int64_t radius, int64_t d)
{
    long double weight = -2.0L / (long double)(d * d);
    for (int64_t k = 1; k <= d; k++)
        weight *= -(long double)(radius - k + 1) / (long double)(radius + k);
    return weight;
}

/* Element `at` of a line of n elements, continued without end. Between walls it has the period 2 (n + 1). */
static wide continued(const wide *line, int64_t stride, int64_t n, wide wrap, int64_t at)
{
    const int64_t period = wrap == 0 ? 2 * (n + 1) : n, place = (at % period + period) % period;
    if (wrap == 0)
        return place < n                           ? line[place * stride]
               : place == n || place == period - 1 ? 0
                                                   : -line[(2 * n - place) * stride];
    wide value = line[place * stride];
    for (int64_t turn = 0; turn < llabs(at - place) / n; turn++)
        value = at > 0 ? value * wrap : value / wrap;
    return value;
}

void local_reference(const starcg_grid *grid, const wide *x, wide *y)
{
    const int64_t *const n = grid->points, strides[3] = {n[1] * n[2], n[2], 1}, radius = max64(grid->order / 2, 1);
    for (int64_t i = 0; i < points_of(grid); i++)
        y[i] = grid->potential != NULL ? grid->potential[i] * x[i] : 0;
    for (int32_t axis = 0; axis < 3; axis++)
        for (int64_t d = 1; d <= radius; d++) {
            const long double weight = weight_of(radius, d) / grid->spacing[axis] / grid->spacing[axis];
            const wide wrap = wide_of(grid->wrap[axis]);
            for (int64_t i = 0; i < points_of(grid); i++) {
                const int64_t at = i / strides[axis] % n[axis];
                const wide *const line = x + i - at * strides[axis];
                y[i] += weight * (2 * x[i] - continued(line, strides[axis], n[axis], wrap, at - d) -
                                  continued(line, strides[axis], n[axis], wrap, at + d));
            }
        }
}

double local_residual(const starcg_grid *grid, starcg_type type, const void *b, const void *x)
{
    const int64_t count = points_of(grid);
    wide *const wide_x = calloc(2 * (size_t)count, sizeof *wide_x);
    long double rr = 0, bb = 0;
    if (wide_x == NULL)
        return NAN;
    for (int64_t i = 0; i < count; i++)
        wide_x[i] = wide_of(vector_element(type, x, i));
    local_reference(grid, wide_x, wide_x + count);
    for (int64_t i = 0; i < count; i++) {
        const wide wanted = wide_of(vector_element(type, b, i)), r = wanted - wide_x[count + i];
        rr += creall(r * conjl(r));
        bb += creall(wanted * conjl(wanted));
    }
    free(wide_x);
    return (double)sqrtl(rr / bb);
}

starcg_solver *grid_solver_with(const starcg_grid *grid, const char *const *settings)
{
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_grid(grid, &matrix));
    starcg_solver *const solver = solver_with(matrix, NULL, settings);
    starcg_matrix_free(matrix);
    return solver;
}

void start_workers(const char *device)
{
    MUST(starcg_init(strcmp(device, "cuda") == 0 ? 0 : 1, strcmp(device, "cpu") != 0));
}

void fill_randomly(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = random_real();
}

bool same_bytes(const void *first, const void *second, size_t size)
{
    return memcmp(first, second, size) == 0;
}
