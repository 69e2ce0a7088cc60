/* How rows are cut into blocks. */
#ifndef STARCG_BLOCKS_PARTITION_H
#define STARCG_BLOCKS_PARTITION_H

#include "sparse/matrix.h"

struct partition {
    int32_t blocks;
    int32_t height;                /* of the roots that blocks export; they start at multiples of 2^height chunks */
    int64_t *starts;               /* blocks + 1 of them, within the rank's own rows; a block may be empty */
    int64_t first_root, all_roots; /* if the roots of all ranks belong to one tree: this rank's place in it; else 0 */
};

/* Cuts the matrix's rows so that each block's bytes follow its share. While rows last, each block gets some. A
 * `multiple` above 1 is what blocks start at, in place of whole subtrees. */
starcg_status partition_by_bytes(const starcg_matrix *matrix, int32_t blocks, const double *shares, int64_t multiple,
                                 struct partition *partition);

/* The same on each rank, with the sums in the order that they have on one. */
starcg_status partition_in_one_tree(const starcg_matrix *matrix, int32_t blocks, const double *shares,
                                    struct partition *partition);

enum { EDGES = 2 };

/* Cuts the rows that read the lower ranks off the first block, or those that read the upper ranks off the last, if they
 * are few. The rest can then work while the messages travel. It says whether it did. */
bool partition_split_edge(const starcg_matrix *matrix, bool upper, struct partition *partition);

void partition_free(struct partition *partition);

static inline int64_t block_rows(const struct partition *partition, int32_t block)
{
    return partition->starts[block + 1] - partition->starts[block];
}

/* About what an iteration moves for the own rows before `row`, with elements of this size and a column code for each
 * entry.
 */
double traffic_before(const starcg_matrix *matrix, int64_t row, size_t element_size);

#endif
