/* The connected components of a graph on a rank's local indices, by a union-find that threads may share (Anderson and
 * Woll, 1991). One more vertex, the ground, follows the last index. */
#ifndef STARCG_SPARSE_COMPONENTS_H
#define STARCG_SPARSE_COMPONENTS_H

#include <stdatomic.h>

#include "comm/index_map.h"

struct components {
    const struct index_map *map;
    _Atomic int32_t *above; /* how far each vertex's parent lies above it; 0 for a root */
};

/* With each vertex alone. Free it after a failure too. */
starcg_status components_create(const struct index_map *map, struct components *components);

void components_free(struct components *components);

static inline int32_t ground_of(const struct components *components)
{
    return (int32_t)components->map->count;
}

/* The largest vertex of the component, so the ground if that is in it. */
static inline int32_t root_of(const struct components *components, int32_t vertex)
{
    for (;;) {
        const int32_t step = atomic_load_explicit(&components->above[vertex], memory_order_relaxed);
        const int32_t next = atomic_load_explicit(&components->above[vertex + step], memory_order_relaxed);
        if (next == 0)
            return vertex + step;
        atomic_store_explicit(&components->above[vertex], step + next, memory_order_relaxed);
        vertex += step + next;
    }
}

void components_join(const struct components *components, int32_t first, int32_t second);

/* Collective. `values` has an element for each vertex, of which the roots' count. Raises each to the largest of its
 * component's parts on all ranks. An edge between ranks must have been joined on both. */
starcg_status components_spread(const struct components *components, _Atomic double *values);

/* Collective. Joins to the ground whatever reaches it through other ranks. */
starcg_status components_spread_ground(const struct components *components);

#endif
