/* Sums over all blocks of all ranks, whose totals update CG's scalars where those live. */
#ifndef STARCG_BLOCKS_REDUCTION_H
#define STARCG_BLOCKS_REDUCTION_H

#include "blocks/block_matrix.h"
#include "blocks/global_sum.h"

/* So many steps may leave their sums before a reduction takes them all. */
enum { MAX_SUMMANDS = 3 };

struct reduction {
    starpu_data_handle_t state;
    block_vector roots[MAX_SUMMANDS], work;
    starpu_data_handle_t all_roots; /* null with one block */
    int64_t root_total;
    struct global_sum distributed[MAX_SUMMANDS]; /* of one summand, of two, and so on */
};

/* The pool's status tells whether it succeeded. */
struct reduction reduction_create(struct pool *pool, const struct vector_layout *layout, starpu_data_handle_t state,
                                  int32_t summands);

/* Where a block's step leaves its part of the sums. */
struct sum_handles sums_of(const struct reduction *reduction, const struct vector_layout *layout, int32_t block,
                           int32_t summand);

/* One for each summand, up to RULE_NONE. */
struct rules {
    enum cg_rule each[MAX_SUMMANDS + 1];
};

/* Adds up the parts, and applies the rules in turn. */
void reduce(const struct reduction *reduction, const struct vector_layout *layout, struct rules rules);

#endif
