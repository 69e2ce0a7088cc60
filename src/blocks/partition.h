/* The partition of a rank's rows into blocks. */
#ifndef STARCG_BLOCKS_PARTITION_H
#define STARCG_BLOCKS_PARTITION_H

#include "sparse/matrix.h"

struct partition {
    int32_t blocks;
    int32_t height;                /* blocks start at multiples of 2^height chunks; see kernel/sums.h */
    int64_t *starts;               /* blocks + 1 offsets into the owned rows; a block may be empty */
    int64_t first_root, all_roots; /* offset and total of the roots, if all ranks share one tree; else 0 */
};

/* Partitions the owned rows so that each block's memory traffic is proportional to its share. No block is empty while
 * rows remain. Blocks start at subtrees of the summation tree or, if `multiple` is above 1, at multiples of that. */
starcg_status partition_by_bytes(const starcg_matrix *matrix, int32_t blocks, const double *shares, int64_t multiple,
                                 struct partition *partition);

/* The collective form, in which all ranks share one summation tree. Sums then have the same bits as on one rank. */
starcg_status partition_in_one_tree(const starcg_matrix *matrix, int32_t blocks, const double *shares,
                                    struct partition *partition);

enum { EDGES = 2 };

/* Splits off the boundary rows as a block of their own, if they are few: from the first block those with ghosts on
 * lower ranks, or from the last block those with ghosts on higher ranks. The interior's product can then overlap the
 * halo exchange. Returns whether it split. */
bool partition_split_edge(const starcg_matrix *matrix, bool upper, struct partition *partition);

void partition_free(struct partition *partition);

static inline int64_t block_rows(const struct partition *partition, int32_t block)
{
    return partition->starts[block + 1] - partition->starts[block];
}

/* Estimates the bytes that one iteration moves for the first `row` owned rows, assuming a 32-bit index for each
 * entry. */
double traffic_before(const starcg_matrix *matrix, int64_t row, size_t element_size);

#endif
