/* grid:N[:complex][:orderK], the instance of the grid operator that docs/command-line.md defines. */
#include "starcg/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/generators/generator.h"

/* Atoms sit at 0 and at N / 2 on each axis. Those at 0 have an image at N, so three places an axis make 27 volumes. */
enum { FUNCTIONS = 4, ATOMS = 8, VOLUMES = 27, COEFFICIENTS = ATOMS * FUNCTIONS };

static const double RADIUS = 0.3, ANGLES[3] = {0.3, 0.2, 0.1};

struct support {
    starcg_run *runs;
    double *values;
    int64_t run_count, run_capacity, points, point_capacity;
    starcg_scalar phase;
};

static starcg_status add_point(struct support *support, int64_t point, const double *offset, double radius)
{
    const double fall = 1 - (offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
    if (fall <= 0)
        return STARCG_OK;
    if (!reserve(&support->runs, &support->run_capacity, support->run_count + 1, sizeof *support->runs) ||
        !reserve(&support->values, &support->point_capacity, support->points + 1, FUNCTIONS * sizeof(double)))
        return STARCG_NO_MEMORY;
    const int64_t last = support->run_count - 1;
    if (last >= 0 && support->runs[last].start + support->runs[last].length == point)
        support->runs[last].length++;
    else
        support->runs[support->run_count++] = (starcg_run){point, 1};
    for (int32_t m = 0; m < FUNCTIONS; m++)
        support->values[support->points * FUNCTIONS + m] =
            fall * fall * (m == 0 ? 1 : offset[m - 1]) / (radius * sqrt(radius));
    support->points++;
    return STARCG_OK;
}

static starcg_status make_volume(int64_t n, int32_t index, bool is_complex, struct support *support,
                                 starcg_volume *volume)
{
    const int32_t place[3] = {index / 9, index / 3 % 3, index % 3};
    const double radius = RADIUS * (double)n;
    double centre[3], angle = 0;
    int64_t low[3], high[3], atom = 0;
    for (int32_t axis = 0; axis < 3; axis++) {
        centre[axis] = place[axis] * (double)n / 2;
        low[axis] = max64((int64_t)(centre[axis] - radius), 0);
        high[axis] = min64((int64_t)(centre[axis] + radius) + 1, n);
        atom = 2 * atom + place[axis] % 2;
        angle -= is_complex && place[axis] == 2 ? ANGLES[axis] : 0;
    }
    for (int64_t i = low[0]; i < high[0]; i++)
        for (int64_t j = low[1]; j < high[1]; j++)
            for (int64_t k = low[2]; k < high[2]; k++) {
                const double offset[3] = {((double)i - centre[0]) / radius, ((double)j - centre[1]) / radius,
                                          ((double)k - centre[2]) / radius};
                TRY(add_point(support, (i * n + j) * n + k, offset, radius));
            }
    support->phase = (starcg_scalar){cos(angle), sin(angle)};
    *volume = (starcg_volume){support->runs, support->run_count, support->values,
                              FUNCTIONS,     atom * FUNCTIONS,   &support->phase};
    return STARCG_OK;
}

static void coupling_row(const void *problem, int64_t index, struct row *row)
{
    for (int64_t column = index - index % FUNCTIONS; row->length < FUNCTIONS; column++)
        row_add(row, column, *(const double *)problem * (column == index ? 4 : 1));
}

static starcg_status make_grid(int64_t n, bool is_complex, int64_t order, double *potential, struct support *supports,
                               starcg_matrix **matrix)
{
    const double wave = 2 * M_PI / (double)n, energy = wave * wave;
    starcg_volume volumes[VOLUMES];
    starcg_grid grid = {.size = sizeof grid,
                        .points = {n, n, n},
                        .spacing = {1, 1, 1},
                        .potential = potential,
                        .volumes = volumes,
                        .volume_count = VOLUMES,
                        .order = order};
    for (int32_t axis = 0; axis < 3; axis++)
        grid.wrap[axis] = is_complex ? (starcg_scalar){cos(ANGLES[axis]), sin(ANGLES[axis])} : (starcg_scalar){1, 0};
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            for (int64_t k = 0; k < n; k++)
                potential[(i * n + j) * n + k] =
                    energy * (2 + cos(wave * (double)i) * cos(wave * (double)j) * cos(wave * (double)k));
    for (int32_t w = 0; w < VOLUMES; w++)
        TRY(make_volume(n, w, is_complex, &supports[w], &volumes[w]));
    TRY(build_from_rows(COEFFICIENTS, WHOLE, coupling_row, &energy, &grid.coupling));
    const starcg_status status = starcg_matrix_from_grid(&grid, matrix);
    starcg_matrix_free(grid.coupling);
    return status;
}

/* Moves past the suffix if the text goes on with it. */
static bool skip(const char **text, const char *suffix)
{
    const bool found = strncmp(*text, suffix, strlen(suffix)) == 0;
    *text += found ? strlen(suffix) : 0;
    return found;
}

/* Takes ":complex" and ":orderK", each at most once and in either order. */
static bool parse_suffixes(const char *text, bool *is_complex, int64_t *order)
{
    *is_complex = skip(&text, ":complex");
    *order = 2;
    if (skip(&text, ":order")) {
        if (*text == '\0' || strchr("2468", *text) == NULL)
            return false;
        *order = *text++ - '0';
    }
    *is_complex = *is_complex || skip(&text, ":complex");
    return *text == '\0';
}

starcg_status generate_grid(const char *specification, starcg_matrix **matrix)
{
    enum { MOST = 1290 };
    const size_t length = strcspn(specification, ":");
    bool is_complex = false;
    char number[24] = "";
    int64_t n = 0, order = 0;
    memcpy(number, specification, length < sizeof number ? length : 0);
    if (!parse_integer(number, &n) || n < 1 || n > MOST || !parse_suffixes(specification + length, &is_complex, &order))
        return FAIL(STARCG_INVALID,
                    "expected grid:N or grid:N:complex with N from 1 to %d, optionally followed by "
                    ":order2, :order4, :order6 or :order8; found 'grid:%s'",
                    MOST, specification);
    struct support supports[VOLUMES] = {{0}};
    double *const potential = allocate(n * n * n, sizeof *potential);
    const starcg_status status =
        potential != NULL ? make_grid(n, is_complex, order, potential, supports, matrix) : STARCG_NO_MEMORY;
    for (int32_t w = 0; w < VOLUMES; w++) {
        free(supports[w].runs);
        free(supports[w].values);
    }
    free(potential);
    return status;
}
