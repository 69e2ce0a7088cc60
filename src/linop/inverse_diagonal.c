#include "linop/inverse_diagonal.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/first_touch.h"
#include "sparse/engine/engine.h"
#include "sparse/gpu_rows.h"
#include "sparse/ordering.h"

struct block_inversion {
    const struct vector_layout *layout;
    const double *diagonal;
    double scale;
    starcg_type type;
    void **inverse_diagonal; /* of each block */
    int32_t block;
};

static void invert(void *context, int64_t begin, int64_t end)
{
    const struct block_inversion inversion = *(const struct block_inversion *)context;
    const int64_t first = inversion.layout->partition->starts[inversion.block];
    for (int64_t i = begin; i < end; i++)
        set_vector_element(
            inversion.type, inversion.inverse_diagonal[inversion.block], i,
            (starcg_scalar){
                1 / (inversion.scale * inversion.diagonal[original_row(inversion.layout->order, first + i)]), 0});
}

static starcg_status invert_block(void *context, int32_t block)
{
    struct block_inversion inversion = *(const struct block_inversion *)context;
    const int64_t rows = block_rows(inversion.layout->partition, block);
    inversion.block = block;
    inversion.inverse_diagonal[block] = allocate(rows, type_size(inversion.type));
    if (inversion.inverse_diagonal[block] == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(rows, 8 * (int64_t)ROW_GRAIN, invert, &inversion);
    return STARCG_OK;
}

block_vector inverse_diagonal_create(struct pool *pool, const struct vector_layout *layout, const double *diagonal,
                                     double scale)
{
    const int32_t blocks = layout->partition->blocks;
    struct block_inversion inversion = {
        layout, diagonal, scale, real_type(layout->type), allocate_zeroed(blocks, sizeof(void *)), 0};
    block_vector inverse_diagonal = inversion.inverse_diagonal != NULL ? pool_handles(pool, blocks) : NULL;
    if (pool->status == STARCG_OK)
        pool->status = inverse_diagonal != NULL ? prepare_blocks(layout->builder, blocks, invert_block, &inversion)
                                                : STARCG_NO_MEMORY;
    for (int32_t block = 0; inversion.inverse_diagonal != NULL && block < blocks; block++) {
        starpu_data_handle_t handle = pool_constant(pool, inversion.inverse_diagonal[block],
                                                    block_rows(layout->partition, block), type_size(inversion.type));
        if (inverse_diagonal != NULL && pool->status == STARCG_OK)
            builder_upload(layout->builder, block, inverse_diagonal[block] = handle);
    }
    free((void *)inversion.inverse_diagonal);
    return pool->status == STARCG_OK ? inverse_diagonal : NULL;
}

block_vector inverse_diagonal_on_gpu(struct pool *pool, struct engine *engine, int32_t worker, struct inversion call,
                                     int64_t rows)
{
    block_vector inverse_diagonal = pool_handles(pool, 1);
    call.type = real_type(call.type);
    call.to = inverse_diagonal != NULL
                  ? engine_take_for_good(engine, (size_t)rows * type_size(call.type) + ENGINE_SLACK)
                  : NULL;
    if (call.to == NULL)
        return NULL;
    engine_run(engine, PASS_invert_element, &call, rows);
    engine_wait(engine);
    inverse_diagonal[0] = pool_gpu_constant(pool, (struct gpu_memory){call.to, worker}, rows, type_size(call.type));
    return pool->status == STARCG_OK ? inverse_diagonal : NULL;
}

/* The GPU has the matrix's own diagonal. Any matrix but a Hermitian definite one is scaled by the host's pivots. */
block_vector inverse_diagonal_of(struct pool *pool, const struct linop_source *source)
{
    const int32_t worker = packing_worker(source);
    if (worker >= 0 && missing_property(source->diagonal, HERMITIAN_DEFINITE) == NULL) {
        struct engine engine = engine_on_worker(worker, INFINITY);
        block_vector made = inverse_diagonal_on_gpu(
            pool, &engine, worker,
            (struct inversion){source->on_gpu->diagonal, source->scale, source->layout.type, NULL},
            source->on_gpu->rows.count);
        if (engine_close(&engine) == STARCG_OK)
            return made;
    }
    return inverse_diagonal_create(pool, &source->layout, source->diagonal->values + map_of(source->matrix)->below,
                                   source->scale);
}
