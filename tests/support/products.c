#include "tests/support/products.h"

#include <math.h>

#include "blocks/gpu_pack.h"
#include "cuda/device.h"
#include "sparse/engine/engine.h"
#include "sparse/symmetry.h"

struct block {
    struct sell_layout layout;
    starpu_data_handle_t packed;
    struct vector x, ghosts, y;
    wide *whole_x; /* in the matrix's numbering */
};

/* A trial on a GPU packs there if it can. The bits must be those of the host's packing, and the encodings too. */
static void pack_on_gpu(const struct trial *trial, const struct csr *matrix, struct sell_layout *layout, void **packed)
{
    const uint32_t encodings = layout->encodings;
    struct engine engine = engine_on_worker(trial->worker, INFINITY);
    const struct gpu_source source = {engine_import_rows(&engine, matrix, 1), trial->target.shape.type,
                                      is_exactly_hermitian(matrix), false};
    void *const on_gpu = gpu_pack(&engine, &source, layout);
    free(*packed);
    engine_copy_out(&engine, *packed = malloc((size_t)layout->bytes), on_gpu, (size_t)layout->bytes);
    gpu_free(on_gpu);
    MUST(engine_close(&engine));
    tap_must(layout->encodings == encodings, "the GPU chooses the host's encodings");
}

static struct block make_block(struct trial *trial, const struct csr *matrix, struct range own)
{
    const struct shape shape = trial->target.shape;
    const struct range rows = {0, shape.rows};
    struct block block;
    struct ghosts ghosts;
    void *packed = NULL;
    MUST(ghosts_find(matrix, rows, own, &ghosts));
    MUST(sell_pack(
        &(struct sell_source){matrix, rows, &ghosts, shape.type, 1, is_exactly_hermitian(matrix), false, false},
        &block.layout, &packed));
    if (builder_gpu_worker(trial->target.builder, 0) >= 0 && own.end - own.begin == matrix->cols &&
        shape.rows == matrix->rows && shape.rows > 0)
        pack_on_gpu(trial, matrix, &block.layout, &packed);
    block.packed = pool_constant(&trial->pool, packed, block.layout.bytes, 1);
    block.x = random_vector(trial, shape.type, (own.end - own.begin) * shape.columns);
    block.ghosts = random_vector(trial, shape.type, ghosts.count * shape.columns);
    block.y = random_vector(trial, shape.type, shape.rows * shape.columns);
    block.whole_x = scratch(trial, matrix->cols * shape.columns, sizeof(wide));
    int32_t *const list = scratch(trial, ghosts.count, sizeof *list);
    ghosts_list(&ghosts, list);
    for (int64_t i = 0; i < block.x.count; i++)
        block.whole_x[i / block.layout.own * matrix->cols + own.begin + i % block.layout.own] = block.x.values[i];
    for (int64_t i = 0; i < block.ghosts.count; i++)
        block.whole_x[i / ghosts.count * matrix->cols + list[i % ghosts.count]] = block.ghosts.values[i];
    ghosts_free(&ghosts);
    return block;
}

bool check_product(struct trial *trial, const struct csr *matrix, struct range own, bool with_dot, uint32_t *encodings)
{
    const struct shape shape = trial->target.shape;
    const struct block block = make_block(trial, matrix, own);
    *encodings = block.layout.encodings;
    struct scalars *const scalars = random_scalars(trial);
    const struct sum_handles sums = with_dot ? random_sums(trial, scalars) : (struct sum_handles){0};
    builder_upload(trial->target.builder, 0, block.y.handle);
    submit_spmv(trial->target, &block.layout,
                (struct product_handles){NULL, block.packed, NULL, block.x.handle, block.ghosts.handle, block.y.handle},
                sums);
    const struct scalars *const totals = with_dot ? read_totals(trial, sums) : NULL;
    const wide *const y = read_vector(trial, block.y);
    for (int64_t column = 0; column < shape.columns; column++) {
        const bool skipped = with_dot && scalars[column].progress.phase != PHASE_RUNNING;
        long double dot = 0, dot_scale = 0, scale = 0;
        for (int64_t row = 0, at = column * shape.rows; row < shape.rows; row++, at++) {
            const wide expected = row_reference(matrix, row, block.whole_x + column * matrix->cols, &scale);
            EXPECT(skipped ? y[at] == block.y.values[at] : close_to(y[at], expected, scale, shape.type));
            dot += with_dot && !skipped ? creall(conjl(block.x.values[at]) * y[at]) : 0;
            dot_scale += cabsl(y[at]);
        }
        EXPECT(!with_dot || close_to(own_of(totals, column)->sums[0], dot, dot_scale, STARCG_DOUBLE));
    }
    return true;
}

static bool check_relaxed(struct trial *trial, const struct csr *matrix, const struct block *block,
                          struct relaxation by, bool with_inputs)
{
    const struct shape shape = trial->target.shape;
    const struct vector b = random_vector(trial, shape.type, block->y.count),
                        y = random_vector(trial, shape.type, block->y.count),
                        w = random_vector(trial, real_type(shape.type), shape.rows);
    const struct scalars *const scalars = random_scalars(trial);
    builder_upload(trial->target.builder, 0, y.handle);
    submit_relax(trial->target, &block->layout,
                 (struct product_handles){scalars_handle(trial, scalars), block->packed, NULL, block->x.handle,
                                          block->ghosts.handle, y.handle},
                 by, with_inputs ? b.handle : NULL, with_inputs ? w.handle : NULL);
    const wide *const found = read_vector(trial, y);
    for (int64_t at = 0; at < y.count; at++) {
        const int64_t column = at / shape.rows, row = at % shape.rows;
        long double scale = 0;
        const wide product = row_reference(matrix, row, block->whole_x + column * matrix->cols, &scale),
                   residual = with_inputs ? w.values[row] * (b.values[at] - product) : -product,
                   own = by.own != 0 ? by.own * block->x.values[at] : 0;
        EXPECT(scalars[column].progress.phase != PHASE_RUNNING
                   ? found[at] == y.values[at]
                   : close_to(found[at], own + by.previous * y.values[at] + by.step * residual, scale + 4, shape.type));
    }
    return true;
}

bool check_relaxations(struct trial *trial, const struct csr *matrix, struct range own)
{
    const struct block block = make_block(trial, matrix, own);
    const double own_factor = own.end - own.begin == matrix->rows ? 1.25 : 0;
    return check_relaxed(trial, matrix, &block, (struct relaxation){own_factor, -0.25, 0.75}, true) &&
           check_relaxed(trial, matrix, &block, (struct relaxation){0, 0, -1}, false);
}
