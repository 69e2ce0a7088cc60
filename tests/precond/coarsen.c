/* One step of smoothed aggregation, on the cores and on a GPU, against plain products. */
#include "precond/amg/coarsen.h"

#include "cuda/device.h"
#include "precond/amg/spectrum.h"
#include "tests/support/laplacians.h"

enum { MOST_ROWS = 6000 };

static const double SCALE = 0.25;

/* All on the host. */
struct step_down {
    const struct csr *a;
    int32_t node_size, nullspace_size;
    const double *near_nullspace;
    struct csr p, r, coarse;
    const double *coarse_nullspace;
    struct aggregates aggregates;
    double bound;
};

static void multiply(const struct csr *matrix, const wide *x, wide *y)
{
    long double scale = 0;
    for (int64_t row = 0; row < matrix->rows; row++)
        y[row] = row_reference(matrix, row, x, &scale);
}

static bool all_close(const wide *found, const wide *expected, int64_t count, long double tolerance)
{
    long double error = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        error += cabsl(found[i] - expected[i]);
        size += cabsl(expected[i]);
    }
    return size > 0 && error <= tolerance * size;
}

static bool has_ascending_columns(const struct csr *matrix)
{
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row] + 1; at < matrix->starts[row + 1]; at++)
            EXPECT(matrix->columns[at - 1] < matrix->columns[at]);
    return true;
}

static bool is_galerkin(const struct step_down *step)
{
    static wide x[MOST_ROWS], y[MOST_ROWS], z[MOST_ROWS];
    EXPECT(has_ascending_columns(&step->p) && has_ascending_columns(&step->r) && has_ascending_columns(&step->coarse));
    EXPECT(step->p.starts[step->p.rows] == step->r.starts[step->r.rows]);
    for (int64_t row = 0; row < step->p.rows; row++)
        for (int64_t at = step->p.starts[row]; at < step->p.starts[row + 1]; at++) {
            const starcg_scalar image = csr_entry(&step->r, step->p.columns[at], row);
            EXPECT(image.re == csr_value(&step->p, at).re && image.im == -csr_value(&step->p, at).im);
        }
    for (int64_t i = 0; i < step->coarse.rows; i++)
        x[i] = random_real();
    multiply(&step->p, x, y);
    multiply(step->a, y, z);
    multiply(&step->r, z, y);
    for (int64_t i = 0; i < step->coarse.rows; i++)
        x[i] /= SCALE;
    multiply(&step->coarse, x, z);
    return all_close(z, y, step->coarse.rows, 1e-13);
}

static bool is_dominant(const struct csr *a, int64_t row)
{
    double sum = 0;
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        sum += hypot(csr_value(a, at).re, csr_value(a, at).im) /
               sqrt(csr_entry(a, row, row).re * csr_entry(a, a->columns[at], a->columns[at]).re);
    return sum <= 1.1;
}

/* P U = (I - 1.5 / bound D^-1 A) B, with zeros in the dominant rows; but for the few whose aggregate is too small for
 * all modes. */
static bool keeps_modes(const struct step_down *step)
{
    static wide mode[MOST_ROWS], coarse[MOST_ROWS], found[MOST_ROWS], expected[MOST_ROWS];
    for (int32_t m = 0; m < step->nullspace_size; m++) {
        for (int64_t i = 0; i < step->a->rows; i++)
            mode[i] = is_dominant(step->a, i) ? 0
                      : step->near_nullspace != NULL
                          ? wide_of(number_at(step->near_nullspace, i * step->nullspace_size + m, step->a->parts))
                          : 1;
        for (int64_t i = 0; i < step->coarse.rows; i++)
            coarse[i] = wide_of(number_at(step->coarse_nullspace, i * step->nullspace_size + m, step->a->parts));
        multiply(&step->p, coarse, found);
        multiply(step->a, mode, expected);
        int64_t misses = 0;
        for (int64_t i = 0; i < step->a->rows; i++)
            misses += cabsl(found[i] - (is_dominant(step->a, i) ? 0
                                                                : mode[i] - 1.5 / step->bound * expected[i] /
                                                                                csr_entry(step->a, i, i).re)) > 1e-9;
        EXPECT(100 * misses <= step->a->rows);
    }
    return true;
}

/* By the power method, which approaches the largest eigenvalue from below. */
static bool bounds_the_spectrum(const struct step_down *step)
{
    static wide x[MOST_ROWS], y[MOST_ROWS];
    long double above = 0, below = 0;
    for (int64_t i = 0; i < step->a->rows; i++)
        x[i] = random_real();
    for (int32_t round = 0; round < 40; round++) {
        multiply(step->a, x, y);
        above = below = 0;
        for (int64_t i = 0; i < step->a->rows; i++) {
            const double diagonal = csr_entry(step->a, i, i).re;
            above += creall(conjl(x[i]) * y[i]);
            below += diagonal * creall(conjl(x[i]) * x[i]);
            x[i] = y[i] / diagonal;
        }
    }
    return above / below <= step->bound && step->bound <= 1.2 * above / below;
}

static void step_down(struct engine *engine, struct engine *host, struct step_down *step)
{
    const struct rows a = engine_import_rows(engine, step->a, SCALE);
    struct index_map map;
    MUST(index_map_identity(a.count, &map));
    struct draft_level level = {.map = &map,
                                .node_size = step->node_size,
                                .nullspace_size = step->nullspace_size,
                                .coarsening = COARSENING_SMOOTHED,
                                .threshold = 0.15};
    double gershgorin_bound = 0;
    level.near_nullspace =
        engine_import(engine, step->near_nullspace, a.count * step->nullspace_size * a.parts, sizeof(double));
    level.strength =
        measure_strength(engine, (struct view){level.map, 1}, &a, (struct strength_rules){0}, &gershgorin_bound);
    step->bound = level.bound = bound_spectrum(engine, (struct view){level.map, 1}, &level.strength, gershgorin_bound);
    struct coarsening made =
        coarsen(engine, &level, &(struct partition){.blocks = 1, .starts = (int64_t[]){0, a.count}}, &step->aggregates);
    step->p = engine_export_rows(engine, host, &made.p);
    step->r = engine_export_rows(engine, host, &made.r);
    step->coarse = engine_export_rows(engine, host, &made.coarse);
    step->coarse_nullspace = engine_export(engine, host, made.near_nullspace,
                                           made.coarse.count * step->nullspace_size * a.parts, sizeof(double));
    coarsening_free(&made);
    index_map_free(&map);
    MUST(host->status);
}

static bool is_right(const struct step_down *step)
{
    const int64_t nodes = step->a->rows / step->node_size;
    EXPECT(step->aggregates.count * 3 < nodes && step->aggregates.count * 40 > nodes);
    EXPECT(step->coarse.rows == step->aggregates.count * step->nullspace_size);
    return is_galerkin(step) && keeps_modes(step) && bounds_the_spectrum(step);
}

static void try_matrix(const char *name, starcg_matrix *matrix, int32_t node_size, int32_t nullspace_size)
{
    static double near_nullspace[MOST_ROWS * MAX_NULLSPACE];
    struct engine cores = engine_on_cores();
    struct step_down first = {.a = &matrix->csr,
                              .node_size = node_size,
                              .nullspace_size = nullspace_size,
                              .near_nullspace = nullspace_size > 1 ? near_nullspace : NULL},
                     second = first;
    for (int64_t i = 0; i < matrix->csr.rows * nullspace_size * matrix->csr.parts; i++)
        near_nullspace[i] = random_real();
    step_down(&cores, &cores, &first);
    tap_result(is_right(&first), "%s, on the cores", name);
    if (gpu_count() == 0)
        tap_skip(name, "no GPU");
#if WITH_CUDA
    if (gpu_count() > 0) {
        struct engine gpu = engine_on_gpu(0, INFINITY);
        step_down(&gpu, &cores, &second);
        const size_t bytes = (size_t)(matrix->csr.rows / node_size) * sizeof(int32_t);
        tap_result(is_right(&second) && memcmp(first.aggregates.of_nodes, second.aggregates.of_nodes, bytes) == 0,
                   "%s, on a GPU with the same aggregates", name);
        MUST(engine_close(&gpu));
    }
#endif
    aggregates_free(&first.aggregates);
    aggregates_free(&second.aggregates);
    engine_free(&cores);
    starcg_matrix_free(matrix);
}

int main(void)
{
    random_seed(7);
    try_matrix("a grid with a hub", random_laplacian(70, false), 1, 1);
    try_matrix("a complex one", random_laplacian(60, true), 1, 1);
    try_matrix("a complex one with two modes", random_laplacian(40, true), 2, 2);
    try_matrix("a mesh with two modes", generated_matrix("gen:mesh:14"), 1, 2);
    try_matrix("a solid with six", generated_matrix("gen:elasticity:9"), 3, 6);
    return tap_done();
}
