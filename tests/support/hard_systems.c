#include "tests/support/hard_systems.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/tap.h"

const char *family_name(enum family family)
{
    static const char *const names[] = {"penalties", "contrasts", "slender", "floating", "mixed units", "rounded"};
    return names[family];
}

static double uniform(double low, double high)
{
    return low + (high - low) * (random_real() + 1) / 2;
}

static double power_of_ten(double low, double high)
{
    return pow(10, uniform(low, high));
}

static int32_t between(int32_t low, int32_t high)
{
    return low + (int32_t)random_below(high - low + 1);
}

static void __attribute__((format(printf, 2, 3))) describe(struct hard_system *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->name + strlen(s->name), sizeof s->name - strlen(s->name), format, arguments);
    va_end(arguments);
}

/* The energy stiffness (v'x - offset)^2 / 2, for a v with so many nonzeros. */
static void add_spring(struct hard_system *s, double stiffness, int32_t count, const int32_t *rows, const double *v,
                       double offset)
{
    for (int32_t i = 0; i < count; i++) {
        s->b[rows[i]] += stiffness * offset * v[i];
        for (int32_t j = 0; j < count; j++)
            AT(s->band, rows[i], rows[j]) += stiffness * (v[i] * v[j]);
    }
}

static void link_rows(struct hard_system *s, int32_t first, int32_t second, double stiffness)
{
    add_spring(s, stiffness, 2, (int32_t[]){first, second}, (double[]){1, -1}, 0);
}

static void ground_row(struct hard_system *s, int32_t row, double stiffness, double value)
{
    add_spring(s, stiffness, 1, &row, (double[]){1}, value);
}

/* Eliminates an unknown that is zero, and leaves its diagonal. */
static void fix_row(struct hard_system *s, int32_t row)
{
    EACH_IN_BAND (s, row, column)
        if (column != row)
            AT(s->band, row, column) = AT(s->band, column, row) = 0;
    s->b[row] = 0;
}

/* ---- Conduction on a grid, numbered column by column ---- */

struct grid {
    int32_t nx, ny;
    double material[MOST_ROWS];
};

static void start_grid(struct hard_system *s, struct grid *grid, int32_t unknowns)
{
    grid->ny = between(5, 22 / unknowns + 2);
    grid->nx = between(8, unknowns == 1 ? 36 : 30);
    s->rows = unknowns * grid->nx * grid->ny;
    for (int32_t i = 0; i < grid->nx * grid->ny; i++)
        grid->material[i] = uniform(0.5, 2);
}

static void add_inclusions(struct grid *grid, double contrast)
{
    for (int32_t count = between(1, 4); count > 0; count--) {
        const int32_t x = between(2, grid->nx - 5), y = between(0, grid->ny - 3);
        const int32_t width = between(2, 3), height = between(2, grid->ny - y);
        const double own = contrast * (random_below(2) ? 1 : power_of_ten(-3, 0));
        for (int32_t i = x; i < x + width; i++)
            for (int32_t j = y; j < y + height; j++)
                grid->material[i * grid->ny + j] = fmax(own, 1);
    }
}

/* Hills and valleys in the logarithm, so that no two neighbours differ by the whole contrast. */
static void add_grading(struct grid *grid, double contrast)
{
    const double along = uniform(0.3, 0.9), across = uniform(0, 0.6), phase = uniform(0, 6);
    for (int32_t i = 0; i < grid->nx; i++)
        for (int32_t j = 0; j < grid->ny; j++)
            grid->material[i * grid->ny + j] *= pow(contrast, (1 + sin(along * i + phase) * cos(across * j)) / 2);
}

/* Faces at `crack` conduct so much less. */
static void conduct(struct hard_system *s, const struct grid *grid, int32_t crack, double weakness)
{
    for (int32_t node = 0; node < s->rows; node++)
        for (int32_t axis = 0; axis < 2; axis++) {
            const int32_t other = node + (axis == 0 ? 1 : grid->ny);
            if (axis == 0 ? other % grid->ny == 0 : other >= s->rows)
                continue;
            const bool cracked = axis == 1 && (node / grid->ny == crack || node / grid->ny == crack + 2);
            link_rows(s, node, other,
                      (cracked ? weakness : 1) * 2 / (1 / grid->material[node] + 1 / grid->material[other]));
        }
}

static void make_contrasts(struct hard_system *s, double most)
{
    static const char *const kinds[] = {"inclusions", "graded", "cracks"};
    struct grid grid;
    const int32_t kind = between(0, 2);
    start_grid(s, &grid, 1);
    s->contrast = power_of_ten(2, log10(most));
    if (kind < 2)
        (kind == 0 ? add_inclusions : add_grading)(&grid, s->contrast);
    conduct(s, &grid, kind == 2 ? between(1, grid.nx - 5) : -3, 1 / s->contrast);
    const double electrode = random_below(2) ? 2 : power_of_ten(2, 14);
    for (int32_t j = 0; j < grid.ny; j++) {
        ground_row(s, j, electrode * grid.material[j], 1);
        ground_row(s, s->rows - 1 - j, electrode * grid.material[s->rows - 1 - j], 0);
    }
    describe(s, "%s %dx%d, contrast %.0e, electrodes %.0e", kinds[kind], grid.nx, grid.ny, s->contrast, electrode);
}

/* ---- Plane stress on the same grid, with bilinear elements ---- */

static void add_element(struct hard_system *s, const int32_t nodes[4], double modulus, double length)
{
    static const double POISSON = 0.3, SIGNS[4][2] = {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
    const double weight = modulus * length / 4;
    for (int32_t point = 0; point < 4; point++) {
        int32_t rows[8];
        double sum[8], difference[8], shear[8];
        for (int32_t n = 0; n < 4; n++) {
            const double dx = SIGNS[n][0] * (1 + SIGNS[n][1] * SIGNS[point][1] / sqrt(3)) / 2 / length,
                         dy = SIGNS[n][1] * (1 + SIGNS[n][0] * SIGNS[point][0] / sqrt(3)) / 2;
            rows[n] = 2 * nodes[n], rows[4 + n] = 2 * nodes[n] + 1;
            sum[n] = difference[n] = shear[4 + n] = dx;
            sum[4 + n] = shear[n] = dy;
            difference[4 + n] = -dy;
        }
        add_spring(s, weight / 2 / (1 - POISSON), 8, rows, sum, 0);
        add_spring(s, weight / 2 / (1 + POISSON), 8, rows, difference, 0);
        add_spring(s, weight / 2 / (1 + POISSON), 8, rows, shear, 0);
    }
}

/* Without the elements after the column `gap`. */
static void add_elements(struct hard_system *s, const struct grid *grid, double length, int32_t gap)
{
    for (int32_t i = 0; i + 1 < grid->nx; i++)
        for (int32_t j = 0; i != gap && j + 1 < grid->ny; j++) {
            const int32_t node = i * grid->ny + j;
            add_element(s, (int32_t[]){node, node + 1, node + grid->ny, node + grid->ny + 1}, grid->material[node],
                        length);
        }
}

static void clamp_and_load(struct hard_system *s, const struct grid *grid)
{
    s->b[s->rows - 1] += uniform(0.5, 1);
    s->b[s->rows - 2] += random_real();
    for (int32_t row = 0; row < 2 * grid->ny; row++)
        fix_row(s, row);
}

static void make_penalties(struct hard_system *s, double most)
{
    static const char *const kinds[] = {"inclined supports", "contact", "stiff parts"};
    struct grid grid;
    const int32_t kind = between(0, 2);
    start_grid(s, &grid, 2);
    s->contrast = power_of_ten(3, log10(most));
    const int32_t gap = kind == 1 ? between(2, grid.nx - 4) : -1;
    const double angle = uniform(0.1, 3), n[] = {cos(angle), sin(angle), -cos(angle), -sin(angle)},
                 offset = random_below(4) ? uniform(0.1, 1) : 0;
    if (kind == 2)
        add_inclusions(&grid, s->contrast);
    add_elements(s, &grid, 1, gap);
    for (int32_t i = between(2, 4); kind != 1 && i < grid.nx; i += between(1, 3))
        add_spring(s, s->contrast, 2, (int32_t[]){2 * i * grid.ny, 2 * i * grid.ny + 1}, n, offset);
    for (int32_t j = 0; kind == 1 && j < grid.ny; j++) {
        const int32_t left = 2 * (gap * grid.ny + j), right = left + 2 * grid.ny;
        add_spring(s, s->contrast, 4, (int32_t[]){left, left + 1, right, right + 1}, n, offset);
        ground_row(s, s->rows - 1 - 2 * j, 1, 0);
        ground_row(s, s->rows - 2 - 2 * j, 1, 0);
    }
    clamp_and_load(s, &grid);
    describe(s, "%s %dx%d, penalty %.0e, offset %.1f", kinds[kind], grid.nx, grid.ny, s->contrast, offset);
}

/* A cantilever of Hermite beam elements, or a thin strip. */
static void make_slender(struct hard_system *s)
{
    struct grid grid = {between(20, 140), between(2, 3), {0}};
    const double length = power_of_ten(0, 1);
    s->contrast = pow(grid.nx * length, 4);
    if (random_below(2)) {
        s->rows = 2 * grid.nx * grid.ny;
        for (int32_t i = 0; i < grid.nx * grid.ny; i++)
            grid.material[i] = uniform(0.5, 2);
        add_elements(s, &grid, length, -1);
        describe(s, "strip %dx%d of elements %.1f long", grid.nx, grid.ny, length);
    } else {
        s->rows = 2 * grid.nx;
        grid.ny = 1;
        for (int32_t row = 0; row + 2 < s->rows; row += 2) {
            const int32_t rows[] = {row + 1, row, row + 3, row + 2};
            const double rigidity = uniform(0.5, 2), h = 1 / length;
            add_spring(s, 12 * rigidity / (h * h * h), 4, rows, (double[]){1, h / 2, -1, h / 2}, 0);
            add_spring(s, rigidity / h, 4, rows, (double[]){0, 1, 0, -1}, 0);
        }
        describe(s, "beam of %d elements %.2f long", grid.nx, 1 / length);
    }
    for (int32_t row = 1; random_below(2) && row < s->rows; row += 2)
        s->b[row] += 0.1;
    clamp_and_load(s, &grid);
}

/* ---- Singular systems ---- */

static void make_floating(struct hard_system *s, bool may_be_inconsistent)
{
    static const char *const kinds[] = {"Neumann", "Neumann in three parts", "a free body", "a body on rollers"};
    struct grid grid;
    const int32_t kind = between(0, 3);
    start_grid(s, &grid, kind < 2 ? 1 : 2);
    s->contrast = power_of_ten(0, 3);
    add_inclusions(&grid, s->contrast);
    const int32_t crack = kind == 1 ? between(1, grid.nx - 5) : -3;
    if (kind < 2)
        conduct(s, &grid, crack, 0);
    else
        add_elements(s, &grid, 1, -1);
    for (int32_t i = 0; kind == 3 && i < grid.nx; i++)
        fix_row(s, 2 * i * grid.ny + 1);
    for (int32_t k = 0; k < (kind == 1 || kind == 2 ? 3 : 1); k++) {
        for (int32_t row = 0; row < s->rows; row++) {
            const int32_t node = kind < 2 ? row : row / 2, x = node / grid.ny, y = node % grid.ny;
            s->null_vectors[k][row] = kind == 0   ? 1
                                      : kind == 1 ? (x > crack) + (x > crack + 2) == k
                                      : k < 2     ? row % 2 == k
                                                  : (row % 2 ? x : -y);
        }
        adopt_null_vector(s);
    }
    for (int32_t row = 0; row < s->rows; row++)
        s->x[row] = sin(0.01 * row) + 0.1 * random_real();
    multiply_into_b(s);
    s->inconsistent = may_be_inconsistent && random_below(2);
    const double load = s->inconsistent ? power_of_ten(-2.5, 0) * sqrt(hard_dot(s, s->b, s->b)) : 0;
    const double *const along = s->null_vectors[random_below(s->nullity)];
    for (int32_t row = 0; row < s->rows; row++)
        s->b[row] += load * along[row];
    describe(s, "%s %dx%d, contrast %.0e%s", kinds[kind], grid.nx, grid.ny, s->contrast,
             s->inconsistent ? ", overloaded" : "");
}

/* ---- Variations ---- */

static void make_regular(struct hard_system *s, double most)
{
    const int32_t kind = between(0, 2);
    if (kind == 2)
        make_slender(s);
    else
        (kind == 0 ? make_penalties : make_contrasts)(s, most);
}

static void mix_units(struct hard_system *s)
{
    const double ratio = power_of_ten(1, 6);
    const bool alternating = random_below(2);
    double units[MOST_ROWS];
    for (int32_t row = 0; row < s->rows; row++)
        units[row] = (alternating ? row % 2 : 2 * row > s->rows) ? ratio : 1;
    for (int32_t row = 0; row < s->rows; row++) {
        s->b[row] *= units[row];
        EACH_IN_BAND (s, row, column)
            AT(s->band, row, column) *= units[row] * units[column];
    }
    describe(s, ", units %.0e %s", ratio, alternating ? "by turns" : "by halves");
}

static double printed(double value, int32_t digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return digits == 7 ? (float)value : strtod(text, NULL);
}

/* Seven digits stand for floats. */
static void round_values(struct hard_system *s)
{
    const int32_t digits = between(5, 7);
    for (int32_t row = 0; row < s->rows; row++) {
        s->b[row] = printed(s->b[row], digits);
        EACH_IN_BAND (s, row, column)
            AT(s->band, row, column) = AT(s->band, row, column) != 0 ? printed(AT(s->band, row, column), digits) : 0;
    }
    describe(s, ", %d digits", digits);
}

static void skew(struct hard_system *s)
{
    const double size = power_of_ten(-12, -6);
    for (int32_t row = 0; row < s->rows; row++)
        EACH_IN_BAND (s, row, column)
            AT(s->band, row, column) +=
                column == row || AT(s->band, row, column) == 0
                    ? 0
                    : size * random_real() * fmin(AT(s->band, row, row), AT(s->band, column, column));
    describe(s, ", asymmetry %.0e", size);
}

void make_hard_system(enum family family, struct hard_system *s)
{
    memset(s, 0, sizeof *s);
    switch (family) {
    case PENALTIES: make_penalties(s, 1e14); break;
    case CONTRASTS: make_contrasts(s, 1e14); break;
    case SLENDER: make_slender(s); break;
    case FLOATING: make_floating(s, true); return;
    case MIXED_UNITS: make_regular(s, 1e10); break;
    default:
        if (random_below(3) == 0) {
            make_floating(s, false);
            round_values(s);
        } else {
            (random_below(2) ? make_penalties : make_contrasts)(s, 1e4);
            (random_below(2) ? round_values : skew)(s);
        }
    }
    if (family != ROUNDED && random_below(5) == 0) {
        for (int32_t row = 0; row < s->rows; row++)
            s->x[row] = uniform(1, 2);
        multiply_into_b(s);
        describe(s, ", b from a rough x");
    }
    if (family == MIXED_UNITS)
        mix_units(s);
    solve_exactly(s);
}
