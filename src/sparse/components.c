#include "sparse/components.h"

#include <stdlib.h>

#include "base/memory.h"

/* Each round takes the values across one boundary between ranks. */
starcg_status components_spread(const struct components *components, const struct index_map *map, double *values)
{
    if (rank_count(map->ranks) == 1)
        return STARCG_OK;
    double *const shared = allocate(map->count, sizeof *shared);
    starcg_status status = shared != NULL ? STARCG_OK : STARCG_NO_MEMORY;
    for (bool spreading = true; status == STARCG_OK && spreading;) {
        for (int32_t vertex = 0; vertex < map->count; vertex++)
            shared[vertex] = values[root_of(components, vertex)];
        status = index_map_share(map, shared, 1, sizeof *shared);
        spreading = false;
        for (int32_t vertex = 0; vertex < map->count; vertex++)
            if (shared[vertex] > values[root_of(components, vertex)]) {
                values[root_of(components, vertex)] = shared[vertex];
                spreading = true;
            }
        if (status == STARCG_OK)
            status = ranks_any(map->ranks, &spreading);
    }
    free(shared);
    return status;
}

starcg_status components_spread_ground(const struct components *components, const struct index_map *map)
{
    const int32_t ground = components->ground;
    if (rank_count(map->ranks) == 1)
        return STARCG_OK;
    double *const grounded = allocate_zeroed(ground + 1, sizeof *grounded);
    if (grounded == NULL)
        return STARCG_NO_MEMORY;
    grounded[ground] = 1;
    const starcg_status status = components_spread(components, map, grounded);
    for (int32_t vertex = 0; vertex < ground; vertex++)
        if (grounded[vertex] > 0)
            components_join(components, vertex, ground);
    free(grounded);
    return status;
}
