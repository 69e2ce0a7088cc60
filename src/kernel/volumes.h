/* Localised functions on a grid, packed in one allocation. A volume is a set of grid points, the support, with the
 * functions that live on it.
 *
 * A volume is cut into pieces of up to PIECE_POINTS points, which fix the order of the sums. In `integrate`, point g of
 * a piece is accumulated into lane g mod 32 by a fused multiply-add, and the lanes are summed by recursive halving into
 * a partial sum for each function. A coefficient then adds its partial sums in the order of the pieces. In
 * `add_localised`, a grid point adds the pieces that cover it in that order too. */
#ifndef STARCG_KERNEL_VOLUMES_H
#define STARCG_KERNEL_VOLUMES_H

#include "kernel/kernel.h"

enum { PIECE_POINTS = 1024 };

struct piece {
    int64_t values;   /* function m at point g is at values + m points + g */
    int64_t indices;  /* where its grid points are listed */
    int64_t partials; /* the index of its first partial sum */
    int32_t points, functions, coefficient, volume;
};

/* A partial sum that goes into a coefficient. */
struct volume_share {
    int64_t partial, volume;
};

/* A point of a piece that lies on a grid point. */
struct cover {
    int32_t piece, point;
};

enum volume_part {
    PART_PIECES,
    PART_INDICES,
    PART_VALUES,
    PART_PHASES,
    PART_SHARE_STARTS,
    PART_SHARES,
    PART_COVERED,
    PART_COVER_STARTS,
    PART_COVERS,
    VOLUME_PARTS
};

struct volume_layout {
    int64_t at[VOLUME_PARTS + 1]; /* byte offsets, and the size */
    int64_t points, coefficients, volumes, k_points;
    int64_t pieces, partials, covered, most_functions;
};

struct volume_view {
    int64_t points, coefficients, piece_count, partials, covered_count, most_functions;
    const struct piece *pieces;
    const int32_t *indices;
    const void *values;          /* real */
    const void *phases;          /* the phase of each volume, at one k-point */
    const int64_t *share_starts; /* where each coefficient's shares start */
    const struct volume_share *shares;
    const int32_t *covered; /* the grid points in any support, ascending */
    const int64_t *cover_starts;
    const struct cover *covers;
};

SHARED_FUNCTION struct volume_view volume_view_of(const void *packed, const struct volume_layout *layout,
                                                  starcg_type type, int64_t q)
{
    const char *const bytes = (const char *)packed;
    const int64_t *const at = layout->at;
    const struct volume_view view = {layout->points,
                                     layout->coefficients,
                                     layout->pieces,
                                     layout->partials,
                                     layout->covered,
                                     layout->most_functions,
                                     (const struct piece *)(bytes + at[PART_PIECES]),
                                     (const int32_t *)(bytes + at[PART_INDICES]),
                                     bytes + at[PART_VALUES],
                                     bytes + at[PART_PHASES] + q * layout->volumes * (int64_t)type_size(type),
                                     (const int64_t *)(bytes + at[PART_SHARE_STARTS]),
                                     (const struct volume_share *)(bytes + at[PART_SHARES]),
                                     (const int32_t *)(bytes + at[PART_COVERED]),
                                     (const int64_t *)(bytes + at[PART_COVER_STARTS]),
                                     (const struct cover *)(bytes + at[PART_COVERS])};
    return view;
}

#endif
