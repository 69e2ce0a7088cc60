/* A matrix that is cut into blocks of rows, each packed into a data handle, and the links between those. */
#ifndef STARCG_BLOCKS_BLOCK_MATRIX_H
#define STARCG_BLOCKS_BLOCK_MATRIX_H

#include "blocks/block_vector.h"
#include "blocks/sell_pack.h"

/* In place of a block of another rank. */
enum { ELSEWHERE = -1 };

/* The elements of one block's vector that another block's rows read. */
struct link {
    int32_t from, to;
    int64_t count;
    starpu_data_handle_t indices; /* within `from`, if `to` is ELSEWHERE */
    int32_t peer;                 /* the rank of an end that is ELSEWHERE */
    int32_t number;               /* among the links of the rank that has `to` */
};

struct matrix_block {
    struct sell_layout layout;
    starpu_data_handle_t packed;
    int64_t first_link, links; /* those that lead to it, in the order of its ghosts */

    /* The indices of the links from it to the rank's other blocks, end to end. So a halo needs a handle and a step for
     * each block, and not for each pair. */
    starpu_data_handle_t boundary;
    int64_t boundary_rows;
};

struct block_matrix {
    const struct partition *rows, *cols; /* with the same number of blocks */
    struct matrix_block *blocks;
    struct link *links; /* those that lead to other ranks come last */
    int64_t link_count, link_capacity;
    struct row_range *ranges; /* for each link that leads to a block: its part of the boundary, or of its message */
    struct pool pool;
};

/* Packs the source, whose rows and ghosts it sets for each block, near the builder's workers unless that is NULL. The
 * source's rows need only begin where the rank's own do. `map` is the index map of the columns, and all of its ranks
 * must call this. Free it after a failure too. */
starcg_status block_matrix_create(const struct task_builder *builder, struct sell_source source,
                                  const struct index_map *map, const struct partition *rows,
                                  const struct partition *cols, struct block_matrix *blocked);

/* One block that a GPU has packed. It takes the memory over, even on failure. */
starcg_status block_matrix_adopt(const struct partition *rows, const struct partition *cols,
                                 const struct sell_layout *layout, struct gpu_memory packed,
                                 struct block_matrix *blocked);

/* Sends each block to its worker's memory. */
void block_matrix_upload(const struct block_matrix *blocked, const struct task_builder *builder);

/* Only after the vectors that it was multiplied into are freed. */
void block_matrix_free(struct block_matrix *blocked);

#endif
