#ifndef STARCG_SPARSE_FLOATING_H
#define STARCG_SPARSE_FLOATING_H

#include "comm/index_map.h"
#include "sparse/csr.h"

/* Collective. Finds whether the matrix has a floating component: a connected component of its graph in which every row
 * sums to zero, as with pure Neumann conditions. The constant vector on it is then in the nullspace. */
starcg_status find_floating_part(const struct csr *matrix, const struct index_map *map, bool *found);

#endif
