/* Products over several blocks, with their boundary exchange. */
#include "blocks/halo.h"
#include "tests/support/matrices.h"

enum { MOST_BLOCKS = 20 };

static block_vector split(struct trial *trial, const struct vector_layout *layout, struct vector whole)
{
    const struct partition *const cuts = layout->partition;
    const size_t size = type_size(layout->type);
    const char *const elements = read_bytes(trial, whole.handle);
    block_vector vector = block_vector_create(&trial->pool, layout);
    for (int32_t block = 0; block < cuts->blocks; block++) {
        const size_t bytes = (size_t)block_rows(cuts, block) * size;
        char *const to = bytes > 0 ? data_acquire(vector[block], STARPU_W) : NULL;
        for (int64_t column = 0; to != NULL && column < layout->columns; column++)
            memcpy(to + (size_t)column * bytes,
                   elements + (size_t)(column * cuts->starts[cuts->blocks] + cuts->starts[block]) * size, bytes);
        if (to != NULL)
            starpu_data_release(vector[block]);
    }
    return vector;
}

/* A x with the rows in `blocks` pieces; the columns are cut anywhere. Blocks alternate between the CPU and the trial's
 * worker. */
static wide *multiply(struct trial *trial, const starcg_matrix *matrix, struct vector x, int32_t blocks)
{
    const struct shape shape = trial->target.shape;
    int64_t column_starts[MOST_BLOCKS + 1] = {0};
    int32_t workers[MOST_BLOCKS];
    double shares[MOST_BLOCKS];
    for (int32_t block = 0; block < blocks; block++) {
        workers[block] = block % 2 ? starpu_worker_get_by_type(STARPU_CPU_WORKER, 0) : trial->worker;
        shares[block] = 1.5 + random_real();
        column_starts[block + 1] =
            min64(matrix->csr.cols, column_starts[block] + random_below(2 * matrix->csr.cols / blocks + 1));
    }
    column_starts[blocks] = matrix->csr.cols;
    struct partition rows, cols = {.blocks = blocks, .starts = column_starts};
    struct block_matrix blocked;
    struct index_map map;
    struct trial inner = {.target = trial->target};
    MUST(index_map_identity(matrix->csr.cols, &map));
    MUST(partition_by_bytes(matrix, blocks, shares, 1, &rows));
    MUST(builder_create(blocks, workers, LATITUDE_SAME_KIND, BATCHING_BUILT_IN, &inner.target.builder));
    MUST(block_matrix_create(inner.target.builder,
                             (struct sell_source){.matrix = &matrix->csr, .type = shape.type, .scale = 1}, &map, &rows,
                             &cols, &blocked));
    const struct vector_layout layout = {inner.target.builder, &rows, shape.type, shape.columns, NULL};
    block_vector xs = split(&inner, &(struct vector_layout){layout.builder, &cols, shape.type, shape.columns, NULL}, x);
    block_vector ys = block_vector_create(&inner.pool, &layout);
    const struct halo halo = halo_create(&inner.pool, &blocked, &layout);
    export_boundaries(&layout, &blocked, &halo, xs);
    import_boundaries(&layout, &blocked, &halo);
    for (int32_t block = 0; block < blocks; block++)
        submit_spmv(block_target(&layout, block), &blocked.blocks[block].layout,
                    (struct product_handles){NULL, blocked.blocks[block].packed, NULL, xs[block], halo.ghosts[block],
                                             ys[block]},
                    (struct sum_handles){0});

    wide *const y = scratch(trial, shape.rows * shape.columns, sizeof *y);
    for (int32_t block = 0; block < blocks; block++) {
        const int64_t count = block_rows(&rows, block);
        const wide *const part =
            read_vector(&inner, (struct vector){ys[block], shape.type, count * shape.columns, NULL});
        for (int64_t i = 0; i < count * shape.columns; i++)
            y[i / count * shape.rows + rows.starts[block] + i % count] = part[i];
    }
    trial->digest += inner.digest;
    pool_free(&inner.pool);
    block_matrix_free(&blocked);
    builder_free(layout.builder);
    partition_free(&rows);
    index_map_free(&map);
    return y;
}

static bool is_the_same_however_cut(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    starcg_matrix *const matrix = random_matrix(shape.rows, shape.rows + random_below(500) + 1, shape.type);
    const struct vector x = random_vector(trial, shape.type, matrix->csr.cols * shape.columns);
    const wide *const whole = multiply(trial, matrix, x, 1);
    const wide *const cut = multiply(trial, matrix, x, 2 + (int32_t)random_below(MOST_BLOCKS - 1));
    bool passed = true;
    for (int64_t at = 0; passed && at < shape.rows * shape.columns; at++) {
        long double scale = 0;
        const wide expected =
            row_reference(&matrix->csr, at % shape.rows, x.values + at / shape.rows * matrix->csr.cols, &scale);
        passed = close_to(cut[at], expected, scale, shape.type) && cut[at] == whole[at];
    }
    starcg_matrix_free(matrix);
    return passed;
}

static bool cuts_follow_the_shares(void)
{
    static const double shares[] = {6, 1, 2, 1};
    starcg_matrix *matrix = NULL;
    struct partition cuts;
    bool passed = true;
    MUST(starcg_matrix_read("gen:poisson5:500", NULL, &matrix));
    MUST(partition_by_bytes(matrix, 4, shares, 1, &cuts));
    for (int32_t block = 0; block < 4; block++) {
        const double ratio = (double)block_rows(&cuts, block) / (shares[block] * 25000);
        passed = passed && ratio > 0.95 && ratio < 1.05 && cuts.starts[block] % (CHUNK << cuts.height) == 0;
    }
    passed = passed && cuts.starts[4] == 250000;
    partition_free(&cuts);
    starcg_matrix_free(matrix);
    return passed;
}

int main(void)
{
    trials_start();
    trials_keep_a_cpu();
    run_trials("a product is the same however it is cut", is_the_same_however_cut);
    tap_result(cuts_follow_the_shares(), "cuts are aligned and follow the shares");
    return trials_done();
}
