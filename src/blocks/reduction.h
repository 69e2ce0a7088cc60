/* Sums over all blocks of all ranks. Steps fill the slots of each block's roots; a reduction then adds those up and
 * runs scalar recurrences on the totals, where the scalars live. */
#ifndef STARCG_BLOCKS_REDUCTION_H
#define STARCG_BLOCKS_REDUCTION_H

#include "blocks/global_sum.h"

struct reduction {
    starpu_data_handle_t scalars;
    block_vector roots, work;
    starpu_data_handle_t all_roots; /* null with one block */
    int64_t root_total;
    struct global_sum distributed;
    bool open; /* some slots have been filled since the last reduction */
};

/* The pool's status tells whether it succeeded. */
struct reduction reduction_create(struct pool *pool, const struct vector_layout *layout, starpu_data_handle_t scalars);

/* The slots for each of a kernel's sums; NO_SLOT for one that is not wanted. */
enum { NO_SLOT = -1 };
struct sum_slots {
    int32_t of[KERNEL_SUMS];
};

/* One operation's sums, on all blocks. */
struct partial_sums {
    const struct reduction *reduction; /* NULL for none */
    int32_t height;
    struct sum_route route;
};

struct partial_sums reduction_take_slots(struct reduction *reduction, const struct vector_layout *layout,
                                         struct sum_slots slots);

/* Where a block's step leaves its part of them. */
struct sum_handles sums_of(struct partial_sums sums, int32_t block);

/* Adds up all slots, and runs the recurrences in turn. */
void reduce(struct reduction *reduction, const struct vector_layout *layout, recurrence_list recurrences);

/* The same, but it stores the totals, as one root. */
void reduce_into(struct reduction *reduction, const struct vector_layout *layout, starpu_data_handle_t totals);

#endif
