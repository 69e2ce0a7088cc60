/* A distributed matrix from each rank's CSR arrays. */
#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "sparse/distribute.h"

struct given_rows {
    int64_t rows;
    const int64_t *starts, *columns;
    starcg_type type;
    const void *values;
    int32_t base;
};

static starcg_status map_columns(starcg_ranks *ranks, const struct given_rows *given, const int64_t *cuts,
                                 struct index_map *map)
{
    const int64_t entries = given->starts[given->rows] - given->base, total = cuts[rank_count(ranks)];
    struct index_list foreign = {0};
    for (int64_t at = 0; at < entries; at++)
        if (given->columns[at] < given->base || given->columns[at] - given->base >= total)
            return FAIL(STARCG_INVALID,
                        "the column of entry %" PRId64 " on rank %d is %" PRId64 ", not from %d to %" PRId64, at + 1,
                        rank_of(ranks), given->columns[at], given->base, total - 1 + given->base);
    for (int64_t at = 0; at < entries; at++)
        list_if_foreign(&foreign, ranks, cuts, given->columns[at] - given->base);
    return index_map_create(ranks, cuts, foreign, 1, map);
}

/* Imports the rows with local column indices. Those are 64-bit, since starcg_matrix_from_csr takes starts and columns
 * of one width. */
static starcg_status import_local(const struct given_rows *given, const struct index_map *map, starcg_matrix **matrix)
{
    const int64_t entries = given->starts[given->rows] - given->base;
    int64_t *const places = allocate(entries, sizeof *places);
    if (places == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t at = 0; at < entries; at++)
        places[at] = given->base + local_index(map, given->columns[at] - given->base);
    const starcg_status status =
        starcg_matrix_from_csr(given->rows, map->count, given->starts, places, given->type, given->values,
                               STARCG_INDEX_64 | (given->base ? STARCG_ONE_BASED : 0), matrix);
    free(places);
    return status;
}

static starcg_status check_given(const starcg_ranks *ranks, const struct given_rows *given, uint32_t flags)
{
    const bool is_complex = (uint32_t)given->type < TYPE_COUNT && type_is_complex(given->type);
    if (flags & ~(uint32_t)STARCG_ONE_BASED)
        return FAIL(STARCG_INVALID, "the only flag for a rank's rows is STARCG_ONE_BASED, not %#x", flags);
    if (given->rows < 0 || given->rows > INT32_MAX)
        return FAIL(STARCG_INVALID, "a rank may have from 0 to %d rows, not %" PRId64, INT32_MAX, given->rows);
    if (given->starts == NULL || given->starts[given->rows] < given->base ||
        (given->starts[given->rows] > given->base && (given->columns == NULL || given->values == NULL)))
        return FAIL(STARCG_INVALID, "rank %d lacks its starts, columns or values", rank_of(ranks));
    return ranks_check_same(ranks, &is_complex, sizeof is_complex, "whether the values are complex");
}

starcg_status starcg_matrix_from_rows(starcg_ranks *ranks, int64_t rows, const int64_t *starts, const int64_t *columns,
                                      starcg_type type, const void *values, uint32_t flags, starcg_matrix **matrix)
{
    REQUIRE(ranks && matrix);
    const struct given_rows given = {rows, starts, columns, type, values, (flags & STARCG_ONE_BASED) != 0};
    struct index_map map = {0};
    int64_t *cuts = NULL;
    *matrix = NULL;
    starcg_status status = check_given(ranks, &given, flags);
    if (status == STARCG_OK)
        status = ranks_cut(ranks, rows, &cuts);
    if (status == STARCG_OK)
        status = map_columns(ranks, &given, cuts, &map);
    if (status == STARCG_OK)
        status = import_local(&given, &map, matrix);
    if (status == STARCG_OK)
        status = distribute_with_map(&map, *matrix);
    index_map_free(&map);
    free(cuts);
    return conclude_matrix(ranks, status, matrix);
}
