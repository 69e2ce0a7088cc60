#include "blocks/block_vector.h"

block_vector block_vector_create(struct pool *pool, const struct vector_layout *layout)
{
    block_vector vector = pool_handles(pool, layout->partition->blocks);
    for (int32_t block = 0; vector != NULL && block < layout->partition->blocks; block++) {
        vector[block] =
            pool_vector(pool, block_rows(layout->partition, block) * layout->columns, type_size(layout->type));
        data_set_block(vector[block], block);
    }
    return pool->status == STARCG_OK ? vector : NULL;
}

void clear_vector(const struct vector_layout *layout, block_vector vector)
{
    EACH_BLOCK (*layout, block)
        submit_fill(block_target(layout, block), 0, 0, vector[block]);
}

void copy_vector(const struct vector_layout *layout, block_vector from, block_vector to)
{
    EACH_BLOCK (*layout, block)
        submit_gather(block_target(layout, block), &from[block], 1, to[block]);
}

static void combine_column(const struct vector_layout *layout, int32_t column, struct linear factors, block_vector from,
                           block_vector to)
{
    EACH_BLOCK (*layout, block) {
        const struct shape shape = {block_rows(layout->partition, block), 1, layout->type};
        submit_axpby(target_at(layout->builder, block, shape), factors,
                     (struct part){block_of(from, block), column * shape.rows},
                     (struct part){to[block], column * shape.rows});
    }
}

void copy_vector_column(const struct vector_layout *layout, int32_t column, block_vector from, block_vector to)
{
    combine_column(layout, column, (struct linear){{from != NULL, 0}, {0, 0}}, from, to);
}

void add_vector_column(const struct vector_layout *layout, int32_t column, starcg_scalar factor, block_vector from,
                       block_vector to)
{
    combine_column(layout, column, (struct linear){factor, {1, 0}}, from, to);
}
