#include "linop/inverse_diagonal.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/first_touch.h"
#include "sparse/ordering.h"

struct inversion {
    const struct space *space;
    const double *diagonal;
    double scale;
    starcg_type type;
    void **weights; /* of each block */
    int32_t block;
};

static void invert(void *context, int64_t begin, int64_t end)
{
    const struct inversion inversion = *(const struct inversion *)context;
    const int64_t first = inversion.space->partition->starts[inversion.block];
    for (int64_t i = begin; i < end; i++)
        set_vector_element(
            inversion.type, inversion.weights[inversion.block], i,
            (starcg_scalar){1 / (inversion.scale * inversion.diagonal[original_row(inversion.space->order, first + i)]),
                            0});
}

static starcg_status invert_block(void *context, int32_t block)
{
    struct inversion inversion = *(const struct inversion *)context;
    const int64_t rows = block_rows(inversion.space->partition, block);
    inversion.block = block;
    inversion.weights[block] = allocate(rows, type_size(inversion.type));
    if (inversion.weights[block] == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(rows, 8 * (int64_t)ROW_GRAIN, invert, &inversion);
    return STARCG_OK;
}

block_vector jacobi_weights(struct pool *pool, const struct space *space, const double *diagonal, double scale)
{
    const int32_t blocks = space->partition->blocks;
    struct inversion inversion = {
        space, diagonal, scale, real_type(space->type), allocate_zeroed(blocks, sizeof(void *)), 0};
    block_vector weights = inversion.weights != NULL ? pool_handles(pool, blocks) : NULL;
    if (pool->status == STARCG_OK)
        pool->status =
            weights != NULL ? prepare_blocks(space->plan, blocks, invert_block, &inversion) : STARCG_NO_MEMORY;
    for (int32_t block = 0; inversion.weights != NULL && block < blocks; block++) {
        starpu_data_handle_t handle = pool_constant(pool, inversion.weights[block], block_rows(space->partition, block),
                                                    type_size(inversion.type));
        if (weights != NULL && pool->status == STARCG_OK)
            plan_upload(space->plan, block, weights[block] = handle);
    }
    free((void *)inversion.weights);
    return pool->status == STARCG_OK ? weights : NULL;
}
