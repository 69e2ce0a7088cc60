#ifndef STARCG_SPARSE_FLOATING_H
#define STARCG_SPARSE_FLOATING_H

#include "comm/index_map.h"
#include "sparse/csr.h"

/* Whether every row of some connected part sums to zero, as with pure Neumann conditions. The matrix is then singular.
 */
starcg_status find_floating_part(const struct csr *matrix, const struct index_map *map, bool *found);

#endif
