/* Builds the halo exchange pattern: which block, on this rank or another, owns each ghost of each block. */
#ifndef STARCG_BLOCKS_LINKS_H
#define STARCG_BLOCKS_LINKS_H

#include "blocks/block_matrix.h"

/* Collective. ghosts[b] lists the ghosts of block b, as ascending local indices of `map`, the index map of the
 * columns. */
starcg_status link_blocks(struct block_matrix *blocked, const struct index_map *map, int32_t *const *ghosts);

#endif
