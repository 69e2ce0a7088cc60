/* The graph Laplacian of a jittered point in each cell. Points within RADIUS are joined with the inverse of their
 * distance, cells on the boundary are grounded, and rows follow the Morton order of the cells. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/generators/generator.h"

static const double RADIUS = 1.5, JITTER = 0.8;

enum { REACH = 2 }; /* cells that the radius can span */

struct point {
    double at[3];
};

struct cloud {
    int32_t n;
    int32_t count;
    struct point *points; /* of each cell */
    int32_t *row_of, *cell_at;
};

/* Numbers the cells of a cube of the octree. */
static void number_cells(struct cloud *cloud, struct cell corner, int32_t size)
{
    const int32_t n = cloud->n;
    if (corner.at[0] >= n || corner.at[1] >= n || corner.at[2] >= n)
        return;
    if (size == 1) {
        const int32_t cell = corner.at[0] + n * (corner.at[1] + n * corner.at[2]);
        for (int32_t axis = 0; axis < 3; axis++)
            cloud->points[cell].at[axis] = corner.at[axis] + JITTER * uniform(3 * (int64_t)cell + axis);
        cloud->row_of[cell] = cloud->count;
        cloud->cell_at[cloud->count++] = cell;
        return;
    }
    for (int32_t octant = 0; octant < 8; octant++) {
        struct cell inner = corner;
        for (int32_t axis = 0; axis < 3; axis++)
            inner.at[axis] += (octant >> axis & 1) * (size / 2);
        number_cells(cloud, inner, size / 2);
    }
}

static void insert(struct row *row, int32_t column, double value)
{
    int32_t place = row->length++;
    for (; place > 0 && row->columns[place - 1] > column; place--) {
        row->columns[place] = row->columns[place - 1];
        row->values[place] = row->values[place - 1];
    }
    row->columns[place] = column;
    row->values[place] = value;
}

static void mesh_row(const void *problem, int64_t index, struct row *row)
{
    const struct cloud *const cloud = problem;
    const int64_t n = cloud->n, own = cloud->cell_at[index];
    const struct cell cell = cell_of(own, cloud->n);
    const double *const p = cloud->points[own].at;
    double diagonal = 0;
    for (int32_t axis = 0; axis < 3; axis++)
        diagonal = cell.at[axis] == 0 || cell.at[axis] == n - 1 ? 1 : diagonal;
    for (int64_t z = max64(cell.at[2] - REACH, 0); z <= min64(cell.at[2] + REACH, n - 1); z++)
        for (int64_t y = max64(cell.at[1] - REACH, 0); y <= min64(cell.at[1] + REACH, n - 1); y++)
            for (int64_t x = max64(cell.at[0] - REACH, 0); x <= min64(cell.at[0] + REACH, n - 1); x++) {
                const int64_t other = x + n * (y + n * z);
                const double *const q = cloud->points[other].at;
                const double dx = p[0] - q[0], dy = p[1] - q[1], dz = p[2] - q[2], square = dx * dx + dy * dy + dz * dz;
                if (square > RADIUS * RADIUS || other == own)
                    continue;
                diagonal += 1 / sqrt(square);
                insert(row, cloud->row_of[other], -1 / sqrt(square));
            }
    insert(row, (int32_t)index, diagonal);
}

starcg_status generate_mesh(int32_t n, starcg_matrix **matrix)
{
    const int64_t cells = (int64_t)n * n * n;
    struct cloud cloud = {n, 0, allocate(cells, sizeof(struct point)), allocate(cells, sizeof(int32_t)),
                          allocate(cells, sizeof(int32_t))};
    starcg_status status = STARCG_NO_MEMORY;
    if (cloud.points != NULL && cloud.row_of != NULL && cloud.cell_at != NULL) {
        number_cells(&cloud, (struct cell){{0, 0, 0}}, 1 << log2_up(n));
        status = build_from_rows(cells, mesh_row, &cloud, matrix);
    }
    free(cloud.points);
    free(cloud.row_of);
    free(cloud.cell_at);
    return status;
}
