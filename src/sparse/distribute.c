#include "sparse/distribute.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "kernel/sums.h"

/* Rows are distributed in units. This many balance the ranks to about 1%, and leave each rank enough subtrees of the
 * summation tree to balance its blocks. */
enum { UNITS_PER_RANK = 256 };

struct range share_of_rows(struct share share, int64_t rows)
{
    const int64_t wanted = min64((int64_t)share.count * UNITS_PER_RANK, MAX_ROOTS / 64);
    int64_t unit = (int64_t)CHUNK << log2_up(divide_up(chunk_count(rows), max64(wanted, 32 * (int64_t)share.count)));
    unit *= rows % 3 == 0 ? 3 : 1;
    for (const int64_t step = unit; unit % share.node_size != 0;)
        unit += step;
    const int64_t units = divide_up(rows, unit);
    return (struct range){min64(rows, divide_up(units * share.index, share.count) * unit),
                          min64(rows, divide_up(units * (share.index + 1), share.count) * unit)};
}

static starcg_status add_ghost_rows(const struct index_map *map, struct csr *matrix,
                                    const struct assembly_record *record)
{
    int64_t *const starts = allocate(map->count + 1, sizeof *starts);
    if (starts == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row <= map->count; row++)
        starts[row] = matrix->starts[max64(0, min64(row - map->below, map->own))];
    for (int64_t i = 0; record->origins != NULL && i < record->count; i++)
        record->origins[i].row += (int32_t)map->below;
    free(matrix->starts);
    matrix->starts = starts;
    matrix->rows = map->count;
    return STARCG_OK;
}

static void empty_ghost_rows(const struct index_map *map, struct csr *matrix)
{
    const int64_t first = matrix->starts[map->below], count = matrix->starts[map->below + map->own] - first;
    const size_t size = (size_t)matrix->parts * sizeof *matrix->values;
    if (first > 0) {
        memmove(matrix->columns, matrix->columns + first, (size_t)count * sizeof *matrix->columns);
        memmove(matrix->values, matrix->values + first * matrix->parts, (size_t)count * size);
    }
    for (int64_t row = 0; row <= matrix->rows; row++)
        matrix->starts[row] = max64(0, min64(matrix->starts[row] - first, count));
}

starcg_status distribute_with_map(struct index_map *map, starcg_matrix *matrix)
{
    struct csr *const csr = &matrix->csr;
    struct distribution *const distribution = &matrix->distribution;
    if (csr->rows < map->count)
        TRY(add_ghost_rows(map, csr, &matrix->assembly));
    else
        empty_ghost_rows(map, csr);
    csr->cols = map->count;
    starcg_ranks_free(distribution->map.ranks);
    index_map_free(&distribution->map);
    *distribution = (struct distribution){*map, csr->starts[csr->rows], true};
    *map = (struct index_map){0};
    return ranks_sum(ranks_hold(distribution->map.ranks), &distribution->total_entries);
}

struct renumbering {
    const struct index_map *map;
    int32_t *columns;
};

static void renumber(void *context, int64_t begin, int64_t end)
{
    const struct renumbering job = *(const struct renumbering *)context;
    for (int64_t at = begin; at < end; at++)
        job.columns[at] = (int32_t)local_index(job.map, job.columns[at]);
}

starcg_status distribute_rows(starcg_ranks *ranks, starcg_matrix *matrix)
{
    const int64_t entries = matrix->csr.starts[matrix->csr.rows];
    struct index_list foreign = {0};
    struct index_map map = {0};
    int64_t *cuts = NULL;
    starcg_status status = ranks_cut(ranks, matrix->csr.rows, &cuts);
    for (int64_t at = 0; status == STARCG_OK && at < entries; at++)
        list_if_foreign(&foreign, ranks, cuts, matrix->csr.columns[at]);
    if (status == STARCG_OK)
        status = index_map_create(ranks, cuts, foreign, 1, &map);
    if (status == STARCG_OK) {
        parallel_for(entries, 16 * (int64_t)ROW_GRAIN, renumber, &(struct renumbering){&map, matrix->csr.columns});
        status = distribute_with_map(&map, matrix);
    }
    index_map_free(&map);
    free(cuts);
    return status;
}

starcg_status ghosted_vector(const struct index_map *map, starcg_type type, const void *own, void **whole)
{
    const size_t size = type_size(type);
    *whole = (void *)own;
    if (index_map_has_ghosts(map)) {
        if ((*whole = allocate(map->count, size)) == NULL)
            return STARCG_NO_MEMORY;
        if (map->own > 0)
            memcpy((char *)*whole + (size_t)map->below * size, own, (size_t)map->own * size);
    }
    return index_map_share(map, *whole, 1, size);
}

static starcg_status copy_diagonal_block(const struct csr *matrix, const struct index_map *map, struct csr *block)
{
    TRY(csr_create(map->own, map->own, matrix->parts, block));
    for (int64_t row = 0; row < map->own; row++)
        for (int64_t at = matrix->starts[map->below + row]; at < matrix->starts[map->below + row + 1]; at++)
            block->starts[row + 1] += index_map_owns(map, matrix->columns[at]);
    TRY(csr_allocate_entries(block));
    for (int64_t at = 0, to = 0; at < matrix->starts[matrix->rows]; at++)
        if (index_map_owns(map, matrix->columns[at]))
            csr_put(block, to++, (int32_t)(matrix->columns[at] - map->below), csr_value(matrix, at));
    return STARCG_OK;
}

starcg_status own_square(starcg_matrix *matrix, starcg_matrix **square)
{
    struct csr block;
    if (!matrix->distribution.collective) {
        *square = matrix_hold(matrix);
        return STARCG_OK;
    }
    const starcg_status status = copy_diagonal_block(&matrix->csr, map_of(matrix), &block);
    if (status == STARCG_OK)
        return matrix_create(block, square);
    csr_free(&block);
    return status;
}

starcg_status conclude_matrix(const starcg_ranks *ranks, starcg_status status, starcg_matrix **matrix)
{
    status = ranks_conclude(ranks, AFTER_CALL, status);
    if (status != STARCG_OK) {
        starcg_matrix_free(*matrix);
        *matrix = NULL;
    }
    return status;
}
