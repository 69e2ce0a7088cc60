/* Sums over all blocks, whose totals update CG's scalars where those live. */
#ifndef STARCG_SOLVER_REDUCTION_H
#define STARCG_SOLVER_REDUCTION_H

#include "matrix/blocked.h"

struct reduction {
    starpu_data_handle_t state;
    block_vector roots, work;
    starpu_data_handle_t all_roots; /* null with one block */
    int64_t root_total;
};

/* The pool's status tells whether it succeeded. */
struct reduction reduction_create(struct pool *pool, const struct space *space, starpu_data_handle_t state);

/* Where a block's step leaves its part of the sums. */
struct sum_handles sums_of(const struct reduction *reduction, const struct space *space, int32_t block);

/* Adds up the blocks' parts, and applies the rule. */
void reduce(const struct reduction *reduction, const struct space *space, enum cg_rule rule);

/* The block whose worker keeps the scalars. */
enum { SCALAR_BLOCK = 0 };

/* A site for plain doubles, such as sums and scalars. */
static inline struct site doubles_at(const struct space *space, int32_t block, int64_t count)
{
    return block_site(space->plan, block, (struct shape){count, 1, STARCG_DOUBLE});
}

#endif
