/* Elasticity from the matrix alone, on the cores and on a GPU: the nodes and the coordinates that are found, against
 * those that the generator used. */
#include "precond/amg/coordinates.h"

#include "cuda/device.h"
#include "precond/amg/near_nullspace.h"
#include "precond/amg/padding.h"
#include "precond/amg/spectrum.h"
#include "sparse/array.h"
#include "tests/support/laplacians.h"

enum { SIDE = 9, NODES = SIDE * SIDE * SIDE, ROWS = 3 * NODES };

/* A solid without some unknowns, or without the couplings between different unknowns. */
struct model {
    starcg_matrix *matrix;
    const double *coordinates;
    int32_t unknowns[ROWS]; /* the solid's number of each row */
};

/* `removed` has a bit for each unknown that the nodes of the last layer lose. Zeros are stored, as assemblers do. */
static void make_model(const starcg_matrix *solid, uint32_t removed, bool coupled, struct model *model)
{
    static int64_t starts[ROWS + 1];
    static int32_t columns[81 * ROWS];
    static double values[81 * ROWS];
    const struct csr *const a = &solid->csr;
    int32_t rows = 0, places[ROWS];
    for (int32_t row = 0; row < ROWS; row++) {
        places[row] = row / 3 >= NODES - SIDE * SIDE && removed >> row % 3 & 1 ? -1 : rows;
        if (places[row] >= 0)
            model->unknowns[rows++] = row;
    }
    for (int32_t i = 0; i < rows; i++) {
        const int32_t row = model->unknowns[i], first = row - row % 3;
        starts[i + 1] = starts[i];
        for (int32_t column = 0; column < ROWS; column++)
            if (places[column] >= 0 && csr_entry(a, first, column - column % 3).re +
                                               csr_entry(a, first + 1, column - column % 3 + 1).re * 3.7 !=
                                           0) {
                columns[starts[i + 1]] = places[column];
                values[starts[i + 1]++] = coupled || row % 3 == column % 3 ? csr_entry(a, row, column).re : 0;
            }
    }
    struct csr csr = {.rows = rows,
                      .cols = rows,
                      .parts = 1,
                      .starts = malloc(sizeof starts),
                      .columns = malloc(sizeof columns),
                      .values = malloc(sizeof values)};
    MUST(csr.starts == NULL || csr.columns == NULL || csr.values == NULL);
    memcpy(csr.starts, starts, sizeof starts);
    memcpy(csr.columns, columns, sizeof columns);
    memcpy(csr.values, values, sizeof values);
    MUST(matrix_create(csr, &model->matrix));
    model->coordinates = solid->attachments.coordinates->values;
}

/* All on the host. */
struct outcome {
    const int32_t *rows_of_slots;
    const double *modes; /* NULL if none were recovered */
    int64_t slots;
};

static struct outcome compute(struct engine *engine, struct engine *host, const struct model *model)
{
    const struct rows a = engine_import_rows(engine, &model->matrix->csr, 0.5);
    const struct draft_level level = {.strength.a = a, .map = map_of(model->matrix)};
    struct padded_level padded;
    pad_level(engine, &level, &(struct partition){.blocks = 1, .starts = (int64_t[]){0, a.count}}, NULL,
              &(struct geometry){.padded_size = 3}, &padded);
    struct outcome outcome = {.slots = padded.map.count};
    outcome.rows_of_slots = engine_export(engine, host, padded.rows_of_slots, outcome.slots, sizeof(int32_t));
    if (recover_rigid_modes(engine, &padded.draft))
        outcome.modes = engine_export(engine, host, padded.draft.near_nullspace, 6 * outcome.slots, sizeof(double));
    partition_free(&padded.partition);
    index_map_free(&padded.map);
    MUST(host->status);
    return outcome;
}

/* The cosine of the angle between the recovered rotations and the true ones, both about the middle node. Supports
 * distort the coordinates of so small a solid by some percent. */
static double agreement(const struct model *model, const double *modes)
{
    double product = 0, found_square = 0, true_square = 0;
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t axis = 0; axis < 3; axis++) {
            const int64_t unknown = row % 3, other = (2 * axis + 2 * unknown) % 3;
            const double sign = unknown == axis             ? 0
                                : unknown == (axis + 2) % 3 ? 1
                                                            : -1,
                         expected = sign * (model->coordinates[other * NODES + row / 3] -
                                            model->coordinates[other * NODES + NODES / 2]),
                         found = modes[6 * row + 3 + axis] - modes[6 * (NODES / 2 * 3 + unknown) + 3 + axis];
            product += found * expected;
            found_square += found * found;
            true_square += expected * expected;
        }
    return fabs(product) / sqrt(found_square * true_square);
}

static bool is_right(const struct model *model, struct outcome outcome, bool coupled)
{
    int64_t rows = 0, mistaken = 0;
    EXPECT(outcome.slots == ROWS);
    for (int64_t slot = 0; slot < ROWS; slot++)
        if (outcome.rows_of_slots[slot] >= 0) {
            EXPECT(outcome.rows_of_slots[slot] == rows && model->unknowns[rows] / 3 == slot / 3);
            mistaken += model->unknowns[rows++] != slot;
        }
    tap_note("%d unknowns are taken for others of their nodes", (int)mistaken);
    EXPECT(mistaken <= 4); /* the corners of the layer */
    EXPECT(rows == model->matrix->csr.rows && (outcome.modes != NULL) == coupled);
    if (coupled)
        tap_note("the rotations agree to %.4f", agreement(model, outcome.modes));
    return !coupled || agreement(model, outcome.modes) > 0.85;
}

static bool detects(const starcg_matrix *matrix, int32_t node_size, int32_t padded_size)
{
    struct geometry geometry = {0};
    MUST(geometry_check(matrix, &geometry));
    return geometry.node_size == node_size && geometry.padded_size == padded_size;
}

static void try_model(const char *name, const starcg_matrix *solid, uint32_t removed, bool coupled)
{
    static struct model model;
    struct engine cores = engine_on_cores();
    make_model(solid, removed, coupled, &model);
    tap_result(removed != 0 ? detects(model.matrix, 1, 3) : detects(model.matrix, 3, 0), "%s: the node size", name);
    tap_result(is_right(&model, compute(&cores, &cores, &model), coupled), "%s, on the cores", name);
    if (gpu_count() == 0)
        tap_skip(name, "no GPU");
#if WITH_CUDA
    if (gpu_count() > 0) {
        struct engine gpu = engine_on_gpu(0, INFINITY);
        tap_result(is_right(&model, compute(&gpu, &cores, &model), coupled), "%s, on a GPU", name);
        MUST(engine_close(&gpu));
    }
#endif
    engine_free(&cores);
    starcg_matrix_free(model.matrix);
}

int main(void)
{
    static const char *const scalar[] = {"gen:poisson5:36", "gen:poisson27:12", "gen:diffusion7:12", "gen:mesh:12"};
    starcg_matrix *const solid = generated_matrix("gen:elasticity:9");
    try_model("a solid", solid, 0, true);
    try_model("one on rollers", solid, 2, true);
    try_model("one on rails", solid, 5, true);
    try_model("three separate equations", solid, 0, false);
    starcg_matrix_free(solid);
    for (size_t i = 0; i < sizeof scalar / sizeof *scalar; i++) {
        starcg_matrix *const matrix = generated_matrix(scalar[i]);
        tap_result(detects(matrix, 1, 0), "%s is scalar", scalar[i]);
        starcg_matrix_free(matrix);
    }
    return tap_done();
}
