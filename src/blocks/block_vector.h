/* Vectors that are cut into blocks of rows, with a data handle for each. */
#ifndef STARCG_BLOCKS_BLOCK_VECTOR_H
#define STARCG_BLOCKS_BLOCK_VECTOR_H

#include "blocks/partition.h"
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

/* For a vector that may be left out. */
static inline starpu_data_handle_t block_of(const starpu_data_handle_t *vector, int32_t block)
{
    return vector != NULL ? vector[block] : NULL;
}

/* The array belongs to the pool too. NULL once the pool has failed. */
block_vector block_vector_create(struct pool *pool, const struct vector_layout *layout);

/* These add steps. */
void clear_vector(const struct vector_layout *layout, block_vector vector);
void copy_vector(const struct vector_layout *layout, block_vector from, block_vector to);

/* Copies one column; from NULL, it clears it. */
void copy_vector_column(const struct vector_layout *layout, int32_t column, block_vector from, block_vector to);

/* Adds a multiple of one column. */
void add_vector_column(const struct vector_layout *layout, int32_t column, starcg_scalar factor, block_vector from,
                       block_vector to);

#endif
