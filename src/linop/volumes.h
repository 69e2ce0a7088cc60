/* Localised functions on the host, and their conversion to the layout of kernel/volumes.h. */
#ifndef STARCG_LINOP_VOLUMES_H
#define STARCG_LINOP_VOLUMES_H

#include "blocks/ghosts.h"
#include "codelets/codelets.h"
#include "starcg/grid.h"

struct volume_set {
    const starcg_volume *volumes;
    int64_t count;
    int64_t points, coefficients, k_points;
};

/* `is_complex` tells whether a phase is. */
starcg_status volumes_check(const struct volume_set *set, bool *is_complex);

/* A deep copy of checked volumes in one allocation, or NULL if memory ran out. */
starcg_volume *volumes_copy(const struct volume_set *set);

/* Packs the part of the volumes that lies in a range of the grid, which becomes a grid of its own. */
starcg_status localised_pack(const struct volume_set *set, struct range points, starcg_type type,
                             starcg_localised *localised);

/* Waits for its tasks. Also takes a zeroed one. */
void localised_unpack(starcg_localised *localised);

#endif
