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

/* A box of cells; `high` is exclusive. */
struct cuboid {
    struct cell low, high;
};

struct cloud {
    int32_t n;
    struct range rows;
    struct cuboid near;   /* the cells that those rows can reach */
    struct point *points; /* one for each cell of `near` */
    int32_t *row_of;      /* the row of each cell of `near` */
    int32_t *cell_at;     /* the cell of each row */
};

static int64_t cells_in(struct cuboid cuboid)
{
    int64_t count = 1;
    for (int32_t axis = 0; axis < 3; axis++)
        count *= max64(cuboid.high.at[axis] - cuboid.low.at[axis], 0);
    return count;
}

static int64_t place_of(const struct cloud *cloud, int64_t x, int64_t y, int64_t z)
{
    const int32_t *const low = cloud->near.low.at, *const high = cloud->near.high.at;
    return x - low[0] + (high[0] - low[0]) * (y - low[1] + (high[1] - low[1]) * (z - low[2]));
}

static void widen_reach(struct cloud *cloud, struct cuboid cube)
{
    for (int32_t axis = 0; axis < 3; axis++) {
        int32_t *const low = &cloud->near.low.at[axis], *const high = &cloud->near.high.at[axis];
        *low = (int32_t)min64(*low, max64(cube.low.at[axis] - REACH, 0));
        *high = (int32_t)max64(*high, min64(cube.high.at[axis] + REACH, cloud->n));
    }
}

static bool is_near(const struct cloud *cloud, struct cuboid cube)
{
    bool near = true;
    for (int32_t axis = 0; axis < 3; axis++)
        near = near && cube.low.at[axis] < cloud->near.high.at[axis] && cube.high.at[axis] > cloud->near.low.at[axis];
    return near;
}

static void add_cell(const struct cloud *cloud, struct cell at, int64_t row)
{
    const int32_t cell = at.at[0] + cloud->n * (at.at[1] + cloud->n * at.at[2]);
    const int64_t place = place_of(cloud, at.at[0], at.at[1], at.at[2]);
    for (int32_t axis = 0; axis < 3; axis++)
        cloud->points[place].at[axis] = at.at[axis] + JITTER * uniform(3 * (int64_t)cell + axis);
    cloud->row_of[place] = (int32_t)row;
    if (row >= cloud->rows.begin && row < cloud->rows.end)
        cloud->cell_at[row - cloud->rows.begin] = cell;
}

/* Traverses a cube of the octree in Morton order. Its rows begin at `first`, and the result is their end. The first
 * traversal finds the box `near`; the second, once the arrays exist, fills them. */
static int64_t walk(struct cloud *cloud, struct cell corner, int32_t size, int64_t first)
{
    struct cuboid cube = {corner, corner};
    for (int32_t axis = 0; axis < 3; axis++)
        cube.high.at[axis] = (int32_t)min64(corner.at[axis] + size, cloud->n);
    const int64_t end = first + cells_in(cube);
    const bool filling = cloud->points != NULL;
    if (end == first || (filling ? !is_near(cloud, cube) : end <= cloud->rows.begin || first >= cloud->rows.end))
        return end;
    if (!filling && first >= cloud->rows.begin && end <= cloud->rows.end)
        widen_reach(cloud, cube);
    else if (size == 1)
        add_cell(cloud, corner, first);
    else
        for (int32_t octant = 0; octant < 8; octant++) {
            struct cell inner = corner;
            for (int32_t axis = 0; axis < 3; axis++)
                inner.at[axis] += (octant >> axis & 1) * (size / 2);
            first = walk(cloud, inner, size / 2, first);
        }
    return end;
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
    const int64_t n = cloud->n, number = cloud->cell_at[index - cloud->rows.begin];
    const struct cell cell = cell_of(number, cloud->n);
    const int64_t own = place_of(cloud, cell.at[0], cell.at[1], cell.at[2]);
    const double *const p = cloud->points[own].at;
    double diagonal = 0;
    for (int32_t axis = 0; axis < 3; axis++)
        diagonal = cell.at[axis] == 0 || cell.at[axis] == n - 1 ? 1 : diagonal;
    for (int64_t z = max64(cell.at[2] - REACH, 0); z <= min64(cell.at[2] + REACH, n - 1); z++)
        for (int64_t y = max64(cell.at[1] - REACH, 0); y <= min64(cell.at[1] + REACH, n - 1); y++)
            for (int64_t x = max64(cell.at[0] - REACH, 0); x <= min64(cell.at[0] + REACH, n - 1); x++) {
                const int64_t other = place_of(cloud, x, y, z);
                const double *const q = cloud->points[other].at;
                const double dx = p[0] - q[0], dy = p[1] - q[1], dz = p[2] - q[2], square = dx * dx + dy * dy + dz * dz;
                if (square > RADIUS * RADIUS || other == own)
                    continue;
                diagonal += 1 / sqrt(square);
                insert(row, cloud->row_of[other], -1 / sqrt(square));
            }
    insert(row, (int32_t)index, diagonal);
}

starcg_status generate_mesh(int32_t n, struct share share, starcg_matrix **matrix)
{
    const int64_t cells = (int64_t)n * n * n;
    const struct cell origin = {{0, 0, 0}};
    struct cloud cloud = {.n = n, .rows = share_of_rows(share, cells), .near = {{{n, n, n}}, origin}};
    starcg_status status = STARCG_NO_MEMORY;
    walk(&cloud, origin, 1 << log2_up(n), 0);
    cloud.points = allocate(cells_in(cloud.near), sizeof *cloud.points);
    cloud.row_of = allocate(cells_in(cloud.near), sizeof *cloud.row_of);
    cloud.cell_at = allocate(cloud.rows.end - cloud.rows.begin, sizeof *cloud.cell_at);
    if (cloud.points != NULL && cloud.row_of != NULL && cloud.cell_at != NULL) {
        walk(&cloud, origin, 1 << log2_up(n), 0);
        status = build_from_rows(cells, share, mesh_row, &cloud, matrix);
    }
    free(cloud.points);
    free(cloud.row_of);
    free(cloud.cell_at);
    return status;
}
