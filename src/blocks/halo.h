/* The halo exchange: carries a vector's boundaries along a matrix's links, within a rank and between ranks. */
#ifndef STARCG_BLOCKS_HALO_H
#define STARCG_BLOCKS_HALO_H

#include "blocks/block_matrix.h"

/* Each block's copies of the elements that its rows read from the others. */
block_vector ghost_vector_create(struct pool *pool, const struct block_matrix *blocked, starcg_type type,
                                 int32_t columns);
struct step_target ghost_target(const struct vector_layout *layout, const struct block_matrix *blocked, int32_t block);

/* The buffers that carry a vector's boundaries. */
struct halo {
    block_vector boundaries;
    starpu_data_handle_t *exports; /* for each link: the boundary that holds it, or a message between ranks */
    block_vector ghosts;
    int64_t first_tag;
};

struct halo halo_create(struct pool *pool, const struct block_matrix *blocked, const struct vector_layout *layout);

/* Together, these give each block its ghosts of x. The layout is that of the
 * matrix's rows. */
void export_boundaries(const struct vector_layout *layout, const struct block_matrix *blocked, const struct halo *halo,
                       block_vector x);
void import_boundaries(const struct vector_layout *layout, const struct block_matrix *blocked, const struct halo *halo);

#endif
