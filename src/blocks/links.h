/* Finds which block, of this rank or another, has each of a block's ghosts. */
#ifndef STARCG_BLOCKS_LINKS_H
#define STARCG_BLOCKS_LINKS_H

#include "blocks/block_matrix.h"

/* `ghosts` has each block's, as ascending places in the window of the columns. */
starcg_status link_blocks(struct block_matrix *blocked, const struct index_map *map, int32_t *const *ghosts);

#endif
