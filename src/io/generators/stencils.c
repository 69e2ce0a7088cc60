/* Stencils on a regular grid with a Dirichlet boundary. */
#include <stdlib.h>

#include "io/generators/generator.h"

struct grid {
    int32_t n, dimensions;
    const double *coefficients; /* for each cell from `first` on; NULL for the plain Laplacian */
    int64_t first;
};

/* The transmissibility of one face: the harmonic mean of the two cells' coefficients, or twice the cell's own on the
 * boundary. */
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
        const double weight = face_weight(grid, index - grid->first, neighbour - grid->first, inside);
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

starcg_status generate_poisson5(int32_t n, struct share share, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n, share, star_row, &(struct grid){n, 2, NULL, 0}, matrix);
}

starcg_status generate_poisson7(int32_t n, struct share share, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n * n, share, star_row, &(struct grid){n, 3, NULL, 0}, matrix);
}

starcg_status generate_poisson27(int32_t n, struct share share, starcg_matrix **matrix)
{
    return build_from_rows((int64_t)n * n * n, share, box_row, &(struct grid){n, 3, NULL, 0}, matrix);
}

/* Finite volumes with a coefficient for each cell, from 0.01 to 100. */
starcg_status generate_diffusion7(int32_t n, struct share share, starcg_matrix **matrix)
{
    const int64_t cells = (int64_t)n * n * n, plane = (int64_t)n * n;
    const struct range own = share_of_rows(share, cells),
                       near = {max64(own.begin - plane, 0), min64(own.end + plane, cells)};
    double *const coefficients = random_coefficients(near, 4, -2);
    if (coefficients == NULL)
        return STARCG_NO_MEMORY;
    const starcg_status status =
        build_from_rows(cells, share, star_row, &(struct grid){n, 3, coefficients, near.begin}, matrix);
    free(coefficients);
    return status;
}
