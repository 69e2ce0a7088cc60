#include "blocks/partition.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "kernel/sums.h"

enum {
    ASSUMED_ROW = 8,          /* entries in a row of a matrix-free operator */
    VECTOR_PASSES = 12,       /* vector reads and writes in an iteration of CG with Jacobi */
    ROOTS_IN_SMALLEST = 32,   /* subtrees in the smallest block, for a balance of about 3% */
    LEAST_INTERIOR = 1 << 16, /* rows; a smaller interior does not repay another block's tasks */
};

double traffic_before(const starcg_matrix *matrix, int64_t row, size_t element_size)
{
    return (double)(matrix->csr.starts != NULL ? matrix->csr.starts[map_of(matrix)->below + row] : row * ASSUMED_ROW) *
               (double)(element_size + sizeof(int32_t)) +
           (double)row * VECTOR_PASSES * (double)element_size;
}

static double total_share(int32_t blocks, const double *shares)
{
    double total = 0;
    for (int32_t block = 0; block < blocks; block++)
        total += shares[block];
    return total;
}

/* The height of the subtrees at which blocks may start. Among several ranks even a single block needs small ones, since
 * partition_split_edge may split it. */
static int32_t choose_height(const starcg_matrix *matrix, int32_t blocks, const double *shares)
{
    double smallest = INFINITY;
    for (int32_t block = 0; block < blocks; block++)
        smallest = fmin(smallest, shares[block]);
    const double wanted = blocks == 1 && rank_count(map_of(matrix)->ranks) == 1
                              ? 1
                              : fmin(ROOTS_IN_SMALLEST / (smallest / total_share(blocks, shares)), MAX_ROOTS - blocks);
    return log2_up(divide_up(chunk_count(own_rows(matrix)), (int64_t)wanted));
}

/* Sets the starts of a partition whose `blocks` and `height` are set. */
static starcg_status cut_rows(const starcg_matrix *matrix, const double *shares, int64_t multiple,
                              struct partition *partition)
{
    const int32_t blocks = partition->blocks;
    const int64_t rows = own_rows(matrix);
    const double total = total_share(blocks, shares);
    double assigned = 0;
    partition->starts = allocate_zeroed(blocks + EDGES + 1, sizeof *partition->starts);
    if (partition->starts == NULL)
        return STARCG_NO_MEMORY;
    const int64_t unit = multiple > 1 ? multiple : (int64_t)CHUNK << partition->height, units = divide_up(rows, unit);
    const double traffic = traffic_before(matrix, rows, sizeof(double));
    int64_t cut = 0;
    for (int32_t block = 0; block < blocks; block++) {
        const int64_t latest = units - (blocks - 1 - block);
        assigned += shares[block];
        cut = min64(cut + 1, units);
        while (cut < latest && (block == blocks - 1 || traffic_before(matrix, min64(cut * unit + unit / 2, rows),
                                                                      sizeof(double)) <= traffic * assigned / total))
            cut++;
        partition->starts[block + 1] = min64(cut * unit, rows);
    }
    return STARCG_OK;
}

starcg_status partition_by_bytes(const starcg_matrix *matrix, int32_t blocks, const double *shares, int64_t multiple,
                                 struct partition *partition)
{
    *partition = (struct partition){.blocks = blocks, .height = choose_height(matrix, blocks, shares)};
    return cut_rows(matrix, shares, multiple, partition);
}

starcg_status partition_in_one_tree(const starcg_matrix *matrix, int32_t blocks, const double *shares,
                                    struct partition *partition)
{
    const struct index_map *const map = map_of(matrix);
    const int64_t rows = total_rows(matrix);
    const int32_t least = log2_up(divide_up(chunk_count(rows), MAX_ROOTS));
    double lowest = map->own > 0 ? -(double)choose_height(matrix, blocks, shares) : -HUGE_VAL;
    TRY(ranks_combine(map->ranks, &lowest, 1, COMBINE_MAX));
    int32_t height = (int32_t)max64((int64_t)-lowest, least);
    for (const int64_t *cut = map->cuts; *cut < rows; cut++) {
        if (*cut % ((int64_t)CHUNK << least) != 0)
            return FAIL(STARCG_INVALID,
                        "reproducible needs each rank's first row at a multiple of %" PRId64 ", not at %" PRId64,
                        (int64_t)CHUNK << least, *cut);
        while (*cut % ((int64_t)CHUNK << height) != 0)
            height--;
    }
    *partition = (struct partition){blocks, height, NULL, root_count(map->first, height), root_count(rows, height)};
    return cut_rows(matrix, shares, 1, partition);
}

static bool reads_beyond(const starcg_matrix *matrix, int64_t row, bool upper)
{
    const struct range own = own_range(matrix);
    const int64_t first = matrix->csr.starts[own.begin + row], end = matrix->csr.starts[own.begin + row + 1];
    return first < end && (upper ? matrix->csr.columns[end - 1] >= own.end : matrix->csr.columns[first] < own.begin);
}

bool partition_split_edge(const starcg_matrix *matrix, bool upper, struct partition *partition)
{
    const int32_t block = upper ? partition->blocks - 1 : 0;
    const int64_t begin = partition->starts[block], end = partition->starts[block + 1],
                  unit = (int64_t)CHUNK << partition->height;
    int64_t inner = 0; /* interior rows, counted from the block's other end */
    while (inner < end - begin && !reads_beyond(matrix, upper ? begin + inner : end - 1 - inner, upper))
        inner++;
    const int64_t cut = upper ? (begin + inner) / unit * unit : divide_up(end - inner, unit) * unit;
    if (inner == end - begin || (upper ? cut - begin : end - cut) < max64(LEAST_INTERIOR, (end - begin) / 2))
        return false;
    memmove(partition->starts + block + 2, partition->starts + block + 1,
            (size_t)(partition->blocks++ - block) * sizeof *partition->starts);
    partition->starts[block + 1] = cut;
    return true;
}

void partition_free(struct partition *partition)
{
    free(partition->starts);
    partition->starts = NULL;
}
