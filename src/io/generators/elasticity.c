/* Linear elasticity on unit trilinear cubes, with Poisson ratio 0.3 and a modulus from 1 to 10 for each element.
 * Node (x, y, z) lies at (x + 1, y, z), and the plane at 0 is clamped. A node's three unknowns are adjacent. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/generators/generator.h"
#include "sparse/array.h"

enum { CORNERS = 8, AXES = 3 };

struct body {
    int64_t n;
    double *moduli; /* from element `first` on */
    int64_t first;
    double stiffness[CORNERS][AXES][CORNERS][AXES]; /* of an element of modulus 1; bit k of a corner is its axis k */
};

/* The gradients of the corners' shape functions at a Gauss point. */
static void shape_gradients(int32_t point, double gradients[CORNERS][AXES])
{
    for (int32_t corner = 0; corner < CORNERS; corner++)
        for (int32_t i = 0; i < AXES; i++) {
            gradients[corner][i] = corner >> i & 1 ? 1 : -1;
            for (int32_t k = 0; k < AXES; k++)
                if (k != i)
                    gradients[corner][i] *= 0.5 + ((corner ^ point) >> k & 1 ? -1 : 1) / sqrt(12);
        }
}

static void integrate_stiffness(struct body *body)
{
    const double lambda = 0.3 / (1.3 * 0.4), mu = 1 / 2.6;
    for (int32_t point = 0; point < CORNERS; point++) {
        double g[CORNERS][AXES];
        shape_gradients(point, g);
        for (int32_t a = 0; a < CORNERS; a++)
            for (int32_t b = 0; b < CORNERS; b++) {
                const double dot = g[a][0] * g[b][0] + g[a][1] * g[b][1] + g[a][2] * g[b][2];
                for (int32_t i = 0; i < AXES; i++)
                    for (int32_t j = 0; j < AXES; j++)
                        body->stiffness[a][i][b][j] +=
                            (lambda * (g[a][i] * g[b][j]) + mu * (g[a][j] * g[b][i]) + (i == j ? mu * dot : 0)) /
                            CORNERS;
            }
    }
}

/* Adds to row `axis` of two nodes' 3 x 3 block the stiffness of each element that contains both. Element (x, y, z) has
 * node (x - 1, y, z) at its corner 0. */
static void add_coupling(const struct body *body, struct cell from, struct cell to, int32_t axis, double sums[AXES])
{
    const int64_t n = body->n;
    const int32_t *const a = from.at, *const b = to.at;
    for (int64_t z = max64(max64(a[2], b[2]) - 1, 0); z <= min64(min64(a[2], b[2]), n - 2); z++)
        for (int64_t y = max64(max64(a[1], b[1]) - 1, 0); y <= min64(min64(a[1], b[1]), n - 2); y++)
            for (int64_t x = max64(a[0], b[0]); x <= min64(min64(a[0], b[0]) + 1, n - 1); x++) {
                const int64_t first = (a[0] + 1 - x) + 2 * (a[1] - y) + 4 * (a[2] - z);
                const int64_t second = (b[0] + 1 - x) + 2 * (b[1] - y) + 4 * (b[2] - z);
                for (int32_t j = 0; j < AXES; j++)
                    sums[j] +=
                        body->moduli[x + n * (y + (n - 1) * z) - body->first] * body->stiffness[first][axis][second][j];
            }
}

static void elasticity_row(const void *problem, int64_t index, struct row *row)
{
    const struct body *const body = problem;
    const int64_t n = body->n;
    const struct cell node = cell_of(index / AXES, (int32_t)n);
    for (int64_t z = max64(node.at[2] - 1, 0); z <= min64(node.at[2] + 1, n - 1); z++)
        for (int64_t y = max64(node.at[1] - 1, 0); y <= min64(node.at[1] + 1, n - 1); y++)
            for (int64_t x = max64(node.at[0] - 1, 0); x <= min64(node.at[0] + 1, n - 1); x++) {
                double sums[AXES] = {0};
                add_coupling(body, node, (struct cell){{(int32_t)x, (int32_t)y, (int32_t)z}}, (int32_t)(index % AXES),
                             sums);
                for (int32_t j = 0; j < AXES; j++)
                    row_add(row, AXES * (x + n * (y + n * z)) + j, sums[j]);
            }
}

static starcg_status add_coordinates(int32_t n, int64_t first_node, starcg_matrix *matrix)
{
    const int64_t nodes = matrix->csr.rows / AXES;
    TRY(starcg_array_create(STARCG_DOUBLE, nodes, AXES, &matrix->attachments.coordinates));
    for (int64_t node = 0; node < nodes; node++)
        for (int32_t axis = 0; axis < AXES; axis++)
            matrix->attachments.coordinates->values[axis * nodes + node] =
                cell_of(first_node + node, n).at[axis] + (axis == 0);
    return STARCG_OK;
}

starcg_status generate_elasticity(int32_t n, struct share share, starcg_matrix **matrix)
{
    const int64_t plane = AXES * (int64_t)n * n, layer = (int64_t)n * (n - 1);
    const struct range own = share_of_rows(share, plane * n),
                       elements = {max64(own.begin / plane - 1, 0) * layer, min64(own.end / plane + 1, n - 1) * layer};
    struct body body = {.n = n, .moduli = random_coefficients(elements, 1, 0), .first = elements.begin};
    if (body.moduli == NULL)
        return STARCG_NO_MEMORY;
    integrate_stiffness(&body);
    starcg_status status = build_from_rows(plane * n, share, elasticity_row, &body, matrix);
    free(body.moduli);
    if (status == STARCG_OK && (status = add_coordinates(n, own.begin / AXES, *matrix)) != STARCG_OK) {
        starcg_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}
