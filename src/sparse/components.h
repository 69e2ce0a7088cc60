/* Connected components across ranks. Each rank has found those of its own local indices. */
#ifndef STARCG_SPARSE_COMPONENTS_H
#define STARCG_SPARSE_COMPONENTS_H

#include "comm/index_map.h"
#include "kernel/setup/components.h"

/* Collective. `values` has an element for each vertex, of which the roots' count. Raises each to the largest of its
 * component's parts on all ranks. An edge between ranks must have been joined on both. */
starcg_status components_spread(const struct components *components, const struct index_map *map, double *values);

/* Collective. Joins to the ground whatever reaches it through other ranks. */
starcg_status components_spread_ground(const struct components *components, const struct index_map *map);

#endif
