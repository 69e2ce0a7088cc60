/* Stencils on a regular grid with a Dirichlet boundary. */
#include <stdlib.h>

#include "io/generators/generator.h"

struct grid {
    int32_t n, dimensions;
    const double *coefficients; /* for each cell; NULL for the plain Laplacian */
};

/* The flow through one face: the harmonic mean of the two cells, or twice the cell's own on the boundary. */
static double face_weight(const struct grid *grid, int64_t cell, int64_t neighbour, bool inside)
{
    const double *const k = grid->coefficients;
    if (k == NULL)
        return 1;
    return inside ? 2 * (k[cell] * k[neighbour]) / (k[cell] + k[neighbour]) : 2 * k[cell];
}

static void star_row(const void *problem, int64_t index, struct row *row)
{
    const struct grid *const grid = problem;
    const struct cell cell = cell_of(index, grid->n);
    const int64_t strides[3] = {1, grid->n, (int64_t)grid->n * grid->n};
    double diagonal = 0;
    int32_t middle = 0;
    for (int32_t face = -grid->dimensions; face <= grid->dimensions; face++) {
        if (face == 0) {
            middle = row->length;
            row_add(row, index, 0);
            continue;
        }
        const int32_t axis = abs(face) - 1;
        const bool inside = cell.at[axis] != (face < 0 ? 0 : grid->n - 1);
        const int64_t neighbour = index + (face < 0 ? -strides[axis] : strides[axis]);
        const double weight = face_weight(grid, index, neighbour, inside);
        diagonal += weight;
        if (inside)
            row_add(row, neighbour, -weight);
    }
    row->values[middle] = diagonal;
}

static void box_row(const void *problem, int64_t index, struct row *row)
{
    const int64_t n = ((const struct grid *)problem)->n;
    const struct cell cell = cell_of(index, (int32_t)n);
    for (int64_t z = max64(cell.at[2] - 1, 0); z <= min64(cell.at[2] + 1, n - 1); z++)
        for (int64_t y = max64(cell.at[1] - 1, 0); y <= min64(cell.at[1] + 1, n - 1); y++)
            for (int64_t x = max64(cell.at[0] - 1, 0); x <= min64(cell.at[0] + 1, n - 1); x++) {
                const int64_t column = x + n * (y + n * z);
                row_add(row, column, column == index ? 26 : -1);
            }
}

starcg_status generate_poisson5(int32_t n, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n, star_row, &(struct grid){n, 2, NULL}, matrix);
}

starcg_status generate_poisson7(int32_t n, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n * n, star_row, &(struct grid){n, 3, NULL}, matrix);
}

starcg_status generate_poisson27(int32_t n, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n * n, box_row, &(struct grid){n, 3, NULL}, matrix);
}

/* Finite volumes with a coefficient for each cell, from 0.01 to 100. */
starcg_status generate_diffusion7(int32_t n, starcg_matrix **matrix)
{
    const int64_t cells = (int64_t)n * n * n;
    double *const coefficients = random_coefficients(cells, 4, -2);
    if (coefficients == NULL)
        return STARCG_NO_MEMORY;
    const starcg_status status = build_from_rows(cells, star_row, &(struct grid){n, 3, coefficients}, matrix);
    free(coefficients);
    return status;
}
