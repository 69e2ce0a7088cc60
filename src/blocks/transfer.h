/* Moves the caller's vectors into blocks and back. The solver works on a system scaled by powers of two, which changes
 * no bit of the answer but keeps every intermediate in range. */
#ifndef STARCG_BLOCKS_TRANSFER_H
#define STARCG_BLOCKS_TRANSFER_H

#include "blocks/block_matrix.h"
#include "blocks/caller_vector.h"

/* `vectors` has an entry for each column of the space. Handles must have the space's type. */
starcg_status load_vectors(const struct vector_layout *layout, starcg_type type, const struct caller_vector *vectors,
                           block_vector blocks);

/* `in_range` tells, for each column, whether it kept its value: it neither overflowed nor underflowed as a whole. */
starcg_status store_vectors(const struct vector_layout *layout, block_vector blocks, starcg_type type,
                            const struct caller_vector *vectors, bool *in_range);

#endif
