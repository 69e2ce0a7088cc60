/* The coarsening of quadratic triangles, on the cores and on a GPU, against the mesh that they were assembled on. */
#include "cuda/device.h"
#include "precond/amg/coarsen.h"
#include "precond/amg/spectrum.h"
#include "precond/amg/strategy.h"
#include "sparse/assemble.h"
#include "tests/support/matrices.h"

/* The mesh is a torus. Its nodes lie on a grid of twice its resolution, and the vertex at 0 is removed. */
enum { SIDE = 24, NODES = SIDE * SIDE, ROWS = NODES - 1 };

static double shifts[NODES][2];
static int64_t ends[NODES][2]; /* of an edge; both 0 for a vertex */

static int64_t node_at(int64_t x, int64_t y)
{
    return x % SIDE * SIDE + y % SIDE;
}

/* Between nodes a to b and c to d of a triangle; a vertex has both ends alike. g has the products of the gradients. */
static double element_entry(double g[3][3], int32_t a, int32_t b, int32_t c, int32_t d)
{
    const int32_t shared = (a == c || a == d) + (b == c || b == d);
    if (a == b && c == d)
        return a == c ? g[a][a] : -g[a][c] / 3;
    if (a == b || c == d)
        return shared == 0 ? 0 : 4 * (a == b ? g[c][d] : g[a][b]) / 3;
    return 8 * (shared == 2 ? g[a][a] + g[a][b] + g[b][b] : g[3 - a - b][3 - c - d]) / 3;
}

static void add_triangle(struct triplets *triplets, const int64_t x[3], const int64_t y[3])
{
    static const int32_t local[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    double sides[3][2], g[3][3];
    int64_t nodes[6];
    for (int32_t i = 0; i < 6; i++) {
        const int32_t a = local[i][0], b = local[i][1];
        nodes[i] = node_at((x[a] + x[b]) / 2, (y[a] + y[b]) / 2);
        ends[nodes[i]][0] = a != b ? node_at(x[a], y[a]) : 0;
        ends[nodes[i]][1] = a != b ? node_at(x[b], y[b]) : 0;
    }
    for (int32_t i = 0; i < 3; i++) {
        const int32_t a = (i + 1) % 3, b = (i + 2) % 3;
        sides[i][0] = (double)(x[a] - x[b]) + shifts[nodes[a]][0] - shifts[nodes[b]][0];
        sides[i][1] = (double)(y[a] - y[b]) + shifts[nodes[a]][1] - shifts[nodes[b]][1];
    }
    for (int32_t i = 0; i < 9; i++)
        g[i / 3][i % 3] = (sides[i / 3][0] * sides[i % 3][0] + sides[i / 3][1] * sides[i % 3][1]) /
                          fabs(2 * (sides[0][0] * sides[1][1] - sides[0][1] * sides[1][0]));
    for (int32_t i = 0; i < 6; i++)
        for (int32_t j = 0; j < 6; j++)
            if (nodes[i] > 0 && nodes[j] > 0)
                MUST(triplets_add(
                    triplets, nodes[i] - 1, nodes[j] - 1,
                    (starcg_scalar){element_entry(g, local[i][0], local[i][1], local[j][0], local[j][1]), 0}));
}

/* One vertex is moved so far that a triangle is nearly flat. */
static starcg_matrix *quadratic_triangles(void)
{
    struct triplets triplets = {.rows = ROWS, .cols = ROWS, .parts = 1};
    starcg_matrix *matrix = NULL;
    for (int32_t i = 0; i < 2 * NODES; i++)
        shifts[i / 2][i % 2] = 0.1 * random_real();
    shifts[node_at(8, 8)][0] = shifts[node_at(8, 8)][1] = 0.88;
    for (int64_t x = 0; x < SIDE; x += 2)
        for (int64_t y = 0; y < SIDE; y += 2) {
            add_triangle(&triplets, (int64_t[]){x, x + 2, x}, (int64_t[]){y, y, y + 2});
            add_triangle(&triplets, (int64_t[]){x + 2, x + 2, x}, (int64_t[]){y + 2, y, y + 2});
        }
    MUST(assemble(&triplets, &matrix));
    triplets_free(&triplets);
    return matrix;
}

static bool is_tight(const struct csr *a, int64_t i)
{
    bool tight = false;
    for (int64_t j = 0; j < ROWS; j++)
        tight = tight ||
                (j != i && fabs(csr_entry(a, i, j).re) > 0.42 * sqrt(csr_entry(a, i, i).re * csr_entry(a, j, j).re));
    return tight;
}

static bool interpolates_linearly(const struct csr *a, const struct csr *p, const double *scales, const int32_t *points)
{
    int64_t kept_edges = 0;
    for (int64_t i = 0; i < ROWS; i++) {
        const int64_t *const own = ends[i + 1];
        const bool is_edge = own[0] != own[1];
        EXPECT((points[i] != 0) == (!is_edge || is_tight(a, i)));
        kept_edges += is_edge && points[i] != 0;
        for (int64_t j = 0; j < ROWS; j++) {
            const double weight = points[i] != 0 ? i == j : own[0] == j + 1 || own[1] == j + 1 ? 0.5 : 0;
            EXPECT(points[j] == 0 || fabs(csr_entry(p, i, points[j] - 1).re * scales[points[j] - 1] - weight) < 1e-12);
        }
    }
    EXPECT(kept_edges > 0 && kept_edges < 20);
    return true;
}

static bool coarsens_right(struct engine *engine, struct engine *host, const struct csr *matrix,
                           struct aggregates *points)
{
    const struct rows a = engine_import_rows(engine, matrix, 0.5);
    struct index_map map;
    MUST(index_map_identity(ROWS, &map));
    struct draft_level level = {.map = &map, .node_size = 1, .nullspace_size = 1};
    level.strength =
        measure_strength(engine, (struct view){&map, 1}, &a, (struct strength_rules){.negative_only = true}, NULL);
    level.coarsening = choose_coarsening(engine, &level);
    struct coarsening made =
        coarsen(engine, &level, &(struct partition){.blocks = 1, .starts = (int64_t[]){0, ROWS}}, points);
    const struct csr p = engine_export_rows(engine, host, &made.p);
    const double *const scales = engine_export(engine, host, made.near_nullspace, made.coarse.count, sizeof(double));
    coarsening_free(&made);
    index_map_free(&map);
    MUST(host->status);
    EXPECT(level.coarsening == COARSENING_VERTICES && made.pays);
    return interpolates_linearly(matrix, &p, scales, points->of_nodes);
}

int main(void)
{
    random_seed(5);
    starcg_matrix *const matrix = quadratic_triangles();
    struct engine cores = engine_on_cores();
    struct aggregates points = {0};
    tap_result(coarsens_right(&cores, &cores, &matrix->csr, &points), "on the cores");
    tap_result(coarsens_right(&cores, &cores, &matrix->csr, &points), "with the coarse points kept");
    aggregates_free(&points);
    if (gpu_count() == 0)
        tap_skip("on a GPU", "no GPU");
#if WITH_CUDA
    if (gpu_count() > 0) {
        struct engine gpu = engine_on_gpu(0, INFINITY);
        tap_result(coarsens_right(&gpu, &cores, &matrix->csr, &points), "on a GPU");
        MUST(engine_close(&gpu));
        aggregates_free(&points);
    }
#endif
    engine_free(&cores);
    starcg_matrix_free(matrix);
    return tap_done();
}
