/* A matrix and its vectors, cut into blocks with data handles of their own. */
#ifndef STARCG_BLOCKS_BLOCK_MATRIX_H
#define STARCG_BLOCKS_BLOCK_MATRIX_H

#include "blocks/partition.h"
#include "blocks/sell_pack.h"
#include "codelets/codelets.h"
#include "runtime/data/pool.h"

/* What is common to all steps on the vectors of one partition. */
struct vector_layout {
    struct task_builder *builder;
    const struct partition *partition;
    starcg_type type;
    int32_t columns;
    const int32_t *order; /* the caller's row for each row; NULL if they are the same */
};

static inline struct step_target block_target(const struct vector_layout *layout, int32_t block)
{
    return target_at(layout->builder, block,
                     (struct shape){block_rows(layout->partition, block), layout->columns, layout->type});
}

#define EACH_BLOCK(of, block) for (int32_t block = 0; block < (of).partition->blocks; block++)

/* A vector is an array of handles, one for each block; an empty block has a null one. */
typedef starpu_data_handle_t *block_vector;

/* The array belongs to the pool too. NULL once the pool has failed. */
block_vector block_vector_create(struct pool *pool, const struct vector_layout *layout);

/* In place of a block of another rank. */
enum { ELSEWHERE = -1 };

/* The elements of one block's vector that another block's rows read. */
struct link {
    int32_t from, to;
    int64_t count;
    starpu_data_handle_t indices; /* within `from` */
    int32_t peer;                 /* the rank of an end that is ELSEWHERE */
    int32_t number;               /* among the links of the rank that has `to` */
};

struct matrix_block {
    struct sell_layout layout;
    starpu_data_handle_t packed;
    int64_t first_link, links; /* those that lead to it, in the order of its ghosts */
};

struct block_matrix {
    const struct partition *rows, *cols; /* with the same number of blocks */
    struct matrix_block *blocks;
    struct link *links; /* those that lead to other ranks come last */
    int64_t link_count, link_capacity;
    struct pool pool;
};

/* Packs the source, whose rows and ghosts it sets for each block, near the plan's workers unless that is NULL. The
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

/* y = A x on one block. */
void multiply_block(const struct vector_layout *layout, const struct block_matrix *blocked, int32_t block,
                    block_vector x, block_vector ghosts, block_vector y, struct sum_handles sums);

#endif
