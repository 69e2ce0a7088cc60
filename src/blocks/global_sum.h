/* Adds up a vector of doubles over the ranks, as messages and steps, so that the host waits for none of it. */
#ifndef STARCG_BLOCKS_GLOBAL_SUM_H
#define STARCG_BLOCKS_GLOBAL_SUM_H

#include "blocks/block_matrix.h"

/* The block whose worker keeps the scalars. */
enum { SCALAR_BLOCK = 0 };

/* A step target for plain doubles, such as sums and scalars. */
static inline struct step_target doubles_at(const struct vector_layout *layout, int32_t block, int64_t count)
{
    return target_at(layout->builder, block, (struct shape){count, 1, STARCG_DOUBLE});
}

struct global_sum {
    starpu_data_handle_t totals, *inboxes;
    int64_t count, first_tag;
};

/* The pool's status tells whether it succeeded. */
struct global_sum global_sum_create(struct pool *pool, const struct vector_layout *layout, int64_t count);

/* Replaces each rank's totals by their sum, which has the same bits on all. */
void global_sum_run(const struct global_sum *sum, const struct vector_layout *layout);

#endif
