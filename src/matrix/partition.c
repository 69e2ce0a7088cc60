#include "matrix/partition.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "kernel/sums.h"

enum {
    ASSUMED_ROW = 8,        /* entries, in a matrix-free one */
    VECTOR_PASSES = 12,     /* reads and writes of a vector in one iteration */
    ROOTS_IN_SMALLEST = 32, /* which balances the blocks to about 3% */
};

double traffic_before(const starcg_matrix *matrix, int64_t row, size_t element_size)
{
    return (double)(matrix->starts != NULL ? matrix->starts[row] : row * ASSUMED_ROW) *
               (double)(element_size + sizeof(int32_t)) +
           (double)row * VECTOR_PASSES * (double)element_size;
}

static int32_t choose_height(int64_t rows, int32_t blocks, double smallest_fraction)
{
    const double wanted = blocks == 1 ? 1 : fmin(ROOTS_IN_SMALLEST / smallest_fraction, MAX_ROOTS - blocks);
    return log2_up(divide_up(chunk_count(rows), (int64_t)wanted));
}

starcg_status partition_by_bytes(const starcg_matrix *matrix, int32_t blocks, const double *shares, int64_t multiple,
                                 struct partition *partition)
{
    double total = 0, smallest = INFINITY, dealt = 0;
    for (int32_t block = 0; block < blocks; block++) {
        total += shares[block];
        smallest = fmin(smallest, shares[block]);
    }
    const int64_t rows = matrix->rows;
    *partition = (struct partition){blocks, choose_height(rows, blocks, smallest / total),
                                    allocate_zeroed(blocks + 1, sizeof *partition->starts)};
    if (partition->starts == NULL)
        return STARCG_NO_MEMORY;
    const int64_t unit = multiple > 1 ? multiple : (int64_t)CHUNK << partition->height, units = divide_up(rows, unit);
    const double traffic = traffic_before(matrix, rows, sizeof(double));
    int64_t cut = 0;
    for (int32_t block = 0; block < blocks; block++) {
        const int64_t latest = units - (blocks - 1 - block);
        dealt += shares[block];
        cut = min64(cut + 1, units);
        while (cut < latest && (block == blocks - 1 || traffic_before(matrix, min64(cut * unit + unit / 2, rows),
                                                                      sizeof(double)) <= traffic * dealt / total))
            cut++;
        partition->starts[block + 1] = min64(cut * unit, rows);
    }
    return STARCG_OK;
}

void partition_free(struct partition *partition)
{
    free(partition->starts);
    partition->starts = NULL;
}
