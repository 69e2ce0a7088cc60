#include "linop/inverse_diagonal.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/first_touch.h"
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
