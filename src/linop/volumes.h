/* Localised functions on the host, such as the projectors of a nonlocal pseudopotential: their checks, and their
 * packing into the layout of kernel/volumes.h. */
#ifndef STARCG_LINOP_VOLUMES_H
#define STARCG_LINOP_VOLUMES_H

#include "blocks/ghosts.h"
#include "codelets/codelets.h"
#include "starcg/grid.h"

/* The columns of P, which has a row for each grid point and a column for each coefficient. */
struct volume_set {
    const starcg_volume *volumes;
    int64_t count;
    int64_t points, coefficients, k_points;
};

/* Checks all sizes and ranges, and tells whether any Bloch phase is complex. */
starcg_status volumes_check(const struct volume_set *set, bool *is_complex);

/* A deep copy of checked volumes in one allocation, or NULL if memory ran out. */
starcg_volume *volumes_copy(const struct volume_set *set);

/* Packs the rows of P in a range of grid points, which it renumbers from 0. */
starcg_status localised_pack(const struct volume_set *set, struct range points, starcg_type type,
                             starcg_localised *localised);

/* Frees what localised_pack made, once its tasks have ended. A zeroed struct is allowed. */
void localised_unpack(starcg_localised *localised);

#endif
