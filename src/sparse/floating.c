#include "sparse/floating.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* A row sum counts as zero up to this fraction of the row's 1-norm. */
static const double ROUNDING = 1e-14;

static int32_t root_of(int32_t *parents, int32_t row)
{
    while (parents[row] != row)
        row = parents[row] = parents[parents[row]];
    return row;
}

/* Propagates the connection to the ground across rank boundaries, one boundary in each round. */
static starcg_status ground_ghosts(const struct index_map *map, int32_t *parents)
{
    const int32_t ground = (int32_t)map->count;
    bool *const grounded = allocate(map->count, sizeof *grounded), spreading = true;
    starcg_status status = grounded != NULL ? STARCG_OK : STARCG_NO_MEMORY;
    while (status == STARCG_OK && spreading) {
        for (int32_t row = 0; row < ground; row++)
            grounded[row] = root_of(parents, row) == ground;
        status = index_map_share(map, grounded, 1, sizeof *grounded);
        spreading = false;
        for (int32_t row = 0; row < ground; row++)
            if (grounded[row] && root_of(parents, row) != ground) {
                parents[root_of(parents, row)] = ground;
                spreading = true;
            }
        if (status == STARCG_OK)
            status = ranks_any(map->ranks, &spreading);
    }
    free(grounded);
    return status;
}

/* Union-find over the rows and one extra vertex, the ground. Nonzero entries join rows, and a row with a nonzero sum is
 * joined to the ground. */
starcg_status find_floating_part(const struct csr *matrix, const struct index_map *map, bool *found)
{
    const int32_t ground = (int32_t)matrix->rows;
    int32_t *const parents = allocate(matrix->rows + 1, sizeof *parents);
    if (parents == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t row = 0; row <= ground; row++)
        parents[row] = (int32_t)row;
    for (int32_t row = 0; row < ground; row++) {
        starcg_scalar sum = {0, 0};
        double size = 0;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(matrix, at);
            const int32_t own = root_of(parents, row), other = root_of(parents, matrix->columns[at]);
            sum = (starcg_scalar){sum.re + value.re, sum.im + value.im};
            size += hypot(value.re, value.im);
            if (value.re != 0 || value.im != 0)
                parents[min64(own, other)] = (int32_t)max64(own, other);
        }
        if (hypot(sum.re, sum.im) > ROUNDING * size)
            parents[root_of(parents, row)] = ground;
    }
    const starcg_status status = rank_count(map->ranks) > 1 ? ground_ghosts(map, parents) : STARCG_OK;
    *found = false;
    for (int64_t row = map->below; row < map->below + map->own && !*found; row++)
        *found = root_of(parents, (int32_t)row) != ground;
    free(parents);
    return status != STARCG_OK ? status : ranks_any(map->ranks, found);
}
