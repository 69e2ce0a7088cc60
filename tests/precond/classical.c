/* Classical coarsening, the choice of a coarsening and the sorted product, on the cores and on a GPU, against dense
 * arithmetic. */
#include "cuda/device.h"
#include "precond/amg/coarsen.h"
#include "precond/amg/spectrum.h"
#include "precond/amg/strategy.h"
#include "sparse/assemble.h"
#include "tests/support/laplacians.h"

enum { SIDE = 24, ROWS = SIDE * SIDE };

static const double SCALE = 0.25, THRESHOLD = 0.3;

/* All on the host. */
struct outcome {
    struct csr p, coarse, product;
    const double *coarse_nullspace;
    struct aggregates points;
    enum amg_coarsening chosen;
};

static void compute(struct engine *engine, struct engine *host, const struct csr *matrix, struct outcome *outcome)
{
    const struct rows a = engine_import_rows(engine, matrix, SCALE);
    struct index_map map;
    MUST(index_map_identity(a.count, &map));
    const struct draft_level level = {
        .strength =
            measure_strength(engine, (struct view){&map, 1}, &a, (struct strength_rules){.negative_only = true}, NULL),
        .map = &map,
        .node_size = 1,
        .nullspace_size = 1,
        .coarsening = COARSENING_CLASSICAL,
        .threshold = THRESHOLD};
    struct coarsening made =
        coarsen(engine, &level, &(struct partition){.blocks = 1, .starts = (int64_t[]){0, a.count}}, &outcome->points);
    const struct rows half = engine_sorted_product(engine, &a, &made.p),
                      product = engine_sorted_product(engine, &made.r, &half);
    outcome->chosen = choose_coarsening(engine, &level);
    outcome->p = engine_export_rows(engine, host, &made.p);
    outcome->coarse = engine_export_rows(engine, host, &made.coarse);
    outcome->product = engine_export_rows(engine, host, &product);
    outcome->coarse_nullspace = engine_export(engine, host, made.near_nullspace, made.coarse.count, sizeof(double));
    coarsening_free(&made);
    index_map_free(&map);
    MUST(host->status);
}

/* -a_ij if i depends strongly on j, else 0. */
static double strong[ROWS][ROWS];

static void find_strong(const struct csr *a)
{
    for (int64_t i = 0; i < ROWS; i++) {
        double largest = 0;
        for (int64_t j = 0; j < ROWS; j++)
            largest = fmax(largest, strong[i][j] = -csr_entry(a, i, j).re);
        for (int64_t j = 0; j < ROWS; j++)
            strong[i][j] *= strong[i][j] >= THRESHOLD * largest;
    }
}

/* No two coarse points depend on each other, and a fine point on which another depends has a coarse one. */
static bool is_pmis(const int32_t *points)
{
    for (int64_t i = 0; i < ROWS; i++) {
        bool covered = points[i] != 0, influential = false;
        for (int64_t j = 0; j < ROWS; j++) {
            EXPECT(!(points[i] != 0 && points[j] != 0 && strong[i][j] > 0 && strong[j][i] > 0));
            covered = covered || (strong[i][j] > 0 && points[j] != 0);
            influential = influential || strong[j][i] > 0;
        }
        EXPECT(influential ? covered : points[i] == 0);
    }
    return true;
}

/* Keeps the four largest that exceed a tenth of the largest, and the sum. */
static void truncate_row(double *row)
{
    double kept[ROWS], before = 0, after = 0;
    for (int64_t j = 0; j < ROWS; j++) {
        int32_t larger = 0;
        for (int64_t k = 0; row[j] > 0 && k < ROWS; k++)
            larger += row[k] >= 10 * row[j] ? 4 : row[k] > row[j];
        before += row[j];
        after += kept[j] = larger < 4 ? row[j] : 0;
    }
    for (int64_t j = 0; j < ROWS; j++)
        row[j] = kept[j] > 0 ? kept[j] * before / after : 0;
}

/* W = (D_FF + D_tau)^-1 (A_FF + D_lambda) D_lambda^-1 A_FC, with a column for every point. */
static bool is_extended_interpolation(const struct csr *a, const struct outcome *outcome)
{
    static double direct[ROWS][ROWS];
    const int32_t *const points = outcome->points.of_nodes;
    for (int64_t i = 0; i < ROWS; i++) {
        double to_coarse = 0, to_fine = 0, fine = 0;
        for (int64_t j = 0; j < ROWS; j++) {
            *(points[j] != 0 ? &to_coarse : &to_fine) += strong[i][j];
            fine += points[j] == 0 && strong[i][j] > 0;
        }
        for (int64_t j = 0; j < ROWS; j++)
            direct[i][j] = points[i] != 0                       ? i == j
                           : points[j] != 0 && strong[i][j] > 0 ? strong[i][j] / (to_coarse + to_fine / fmax(fine, 1))
                                                                : 0;
        truncate_row(direct[i]);
    }
    for (int64_t i = 0; i < ROWS; i++) {
        double row[ROWS] = {0}, diagonal = 0;
        for (int64_t k = 0; k < ROWS; k++) {
            diagonal += csr_entry(a, i, k).re;
            for (int64_t j = 0; strong[i][k] > 0 && j < ROWS; j++) {
                row[j] += strong[i][k] * direct[k][j];
                diagonal += strong[i][k] * direct[k][j];
            }
        }
        truncate_row(row);
        for (int64_t j = 0; j < ROWS; j++)
            EXPECT(points[j] == 0 ||
                   fabs(csr_entry(&outcome->p, i, points[j] - 1).re * outcome->coarse_nullspace[points[j] - 1] -
                        (points[i] != 0 ? i == j : row[j] / diagonal)) < 1e-12);
    }
    return true;
}

static bool is_galerkin(const struct csr *a, const struct csr *p, const struct csr *coarse)
{
    static double expected[ROWS][ROWS];
    memset(expected, 0, sizeof expected);
    for (int64_t i = 0; i < ROWS; i++)
        for (int64_t at = a->starts[i]; at < a->starts[i + 1]; at++)
            for (int64_t left = p->starts[i]; left < p->starts[i + 1]; left++)
                for (int64_t right = p->starts[a->columns[at]]; right < p->starts[a->columns[at] + 1]; right++)
                    expected[p->columns[left]][p->columns[right]] +=
                        p->values[left] * SCALE * a->values[at] * p->values[right];
    EXPECT(coarse->rows == p->cols);
    for (int64_t i = 0; i < coarse->rows; i++)
        for (int64_t j = 0; j < coarse->rows; j++)
            EXPECT(fabs(csr_entry(coarse, i, j).re - expected[i][j]) < 1e-12);
    return true;
}

static bool is_right(const struct csr *a, const struct outcome *outcome, enum amg_coarsening expected)
{
    EXPECT(outcome->points.count > 0 && outcome->points.count < ROWS / 2 && outcome->chosen == expected);
    return is_pmis(outcome->points.of_nodes) && is_extended_interpolation(a, outcome) &&
           is_galerkin(a, &outcome->p, &outcome->coarse) && is_galerkin(a, &outcome->p, &outcome->product);
}

static void try_matrix(const char *name, starcg_matrix *matrix, enum amg_coarsening expected)
{
    struct engine cores = engine_on_cores();
    struct outcome first = {0}, second = {0};
    find_strong(&matrix->csr);
    compute(&cores, &cores, &matrix->csr, &first);
    tap_result(is_right(&matrix->csr, &first, expected), "%s, on the cores", name);
    compute(&cores, &cores, &matrix->csr, &first);
    tap_result(is_right(&matrix->csr, &first, expected), "%s, with the coarse points kept", name);
    if (gpu_count() == 0)
        tap_skip(name, "no GPU");
#if WITH_CUDA
    if (gpu_count() > 0) {
        struct engine gpu = engine_on_gpu(0, INFINITY);
        compute(&gpu, &cores, &matrix->csr, &second);
        tap_result(is_right(&matrix->csr, &second, expected) &&
                       memcmp(first.points.of_nodes, second.points.of_nodes, ROWS * sizeof(int32_t)) == 0,
                   "%s, on a GPU with the same coarse points", name);
        MUST(engine_close(&gpu));
    }
#endif
    aggregates_free(&first.points);
    aggregates_free(&second.points);
    engine_free(&cores);
    starcg_matrix_free(matrix);
}

static void add_edge(struct triplets *triplets, int64_t row, int64_t other, double weight)
{
    MUST(triplets_add(triplets, row, row, (starcg_scalar){weight, 0}));
    if (other < 0)
        return;
    MUST(triplets_add(triplets, other, other, (starcg_scalar){weight, 0}));
    MUST(triplets_add(triplets, row, other, (starcg_scalar){-weight, 0}));
}

/* A grid, grounded along a side. Its diagonal edges have the weight `skew`, and the first `hubs` rows are joined to
 * every fifth. */
static starcg_matrix *grid_with(double skew, int64_t hubs)
{
    struct triplets triplets = {.rows = ROWS, .cols = ROWS, .parts = 1, .mirror = MIRROR_CONJUGATE};
    starcg_matrix *matrix = NULL;
    for (int64_t row = 0; row < ROWS; row++) {
        add_edge(&triplets, row, row - SIDE, 2 + random_real());
        if (row % SIDE > 0)
            add_edge(&triplets, row, row - 1, 2 + random_real());
        if (row % SIDE > 0 && row > SIDE)
            add_edge(&triplets, row, row - SIDE - 1, skew);
        for (int64_t hub = 0; hub < min64(hubs, row); hub++)
            if ((row + hub) % 5 == 0)
                add_edge(&triplets, row, hub, 1e-3);
    }
    MUST(assemble(&triplets, &matrix));
    triplets_free(&triplets);
    return matrix;
}

int main(void)
{
    random_seed(3);
    try_matrix("an M-matrix with one hub", grid_with(0.5, 1), COARSENING_SMOOTHED);
    try_matrix("positive couplings", grid_with(-0.5, 0), COARSENING_CLASSICAL);
    try_matrix("many hubs", grid_with(0.5, 16), COARSENING_PLAIN);
    return tap_done();
}
