#include "sparse/components.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernel/kernel.h"

starcg_status components_create(const struct index_map *map, struct components *components)
{
    *components = (struct components){map, allocate_zeroed(map->count + 1, sizeof *components->above)};
    return components->above != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}

void components_free(struct components *components)
{
    free((void *)components->above);
}

void components_join(const struct components *components, int32_t first, int32_t second)
{
    for (;;) {
        first = root_of(components, first);
        second = root_of(components, second);
        int32_t none = 0;
        if (first == second ||
            atomic_compare_exchange_weak(&components->above[min64(first, second)], &none, abs(first - second)))
            return;
    }
}

/* Each round takes the values across one boundary between ranks. */
starcg_status components_spread(const struct components *components, _Atomic double *values)
{
    const struct index_map *const map = components->map;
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

starcg_status components_spread_ground(const struct components *components)
{
    const int32_t ground = ground_of(components);
    if (rank_count(components->map->ranks) == 1)
        return STARCG_OK;
    _Atomic double *const grounded = allocate_zeroed(ground + 1, sizeof *grounded);
    if (grounded == NULL)
        return STARCG_NO_MEMORY;
    grounded[ground] = 1;
    const starcg_status status = components_spread(components, grounded);
    for (int32_t vertex = 0; vertex < ground; vertex++)
        if (grounded[vertex] > 0)
            components_join(components, vertex, ground);
    free((void *)grounded);
    return status;
}
