/* Where SELL_BAND keeps its values, for the cores and the GPUs that pack it. */
#ifndef STARCG_KERNEL_BAND_H
#define STARCG_KERNEL_BAND_H

#include "kernel/sell.h"

enum { MAX_WIDTH = UINT8_MAX, MAX_PLANES = LONG_ROW };

/* The upper half of a symmetric band, in diagonal (DIA) storage. Each offset, ascending from 0, has a plane: the values
 * of that diagonal. The planes come first in the block's values. */
struct band {
    int32_t planes;
    int32_t offsets[MAX_PLANES];
    int64_t plane_step, slice_step, size; /* in groups of 32 values */
};

/* Binary search: the position of the first offset that is not below `offset`. */
SHARED_FUNCTION int32_t place_of_offset(const int32_t *offsets, int32_t count, int64_t offset)
{
    int32_t low = 0;
    while (low < count) {
        const int32_t middle = (low + count) / 2;
        if (offsets[middle] < offset)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

SHARED_FUNCTION int64_t place_in_band(const struct band *band, int64_t row, int32_t plane)
{
    return (row / LANES * band->slice_step + plane * band->plane_step) * LANES + row % LANES;
}

/* Maps a diagonal of the slice that begins at `row` onto the planes. Fails if it has ghosts or no plane, or if its
 * mirror image is out of range. The block has `own` columns of its own. */
SHARED_FUNCTION bool find_strip(const struct band *band, int64_t row, struct sell_diagonal diagonal, int64_t own,
                                struct sell_strip *strip)
{
    const int64_t offset = diagonal.first - row, distance = max64(offset, -offset), image = row + min64(offset, 0);
    const int32_t plane = place_of_offset(band->offsets, band->planes, distance);
    if (plane == band->planes || band->offsets[plane] != distance || holds_ghosts(diagonal, own) || image < 0)
        return false;
    const int64_t at = place_in_band(band, image, plane) - place_in_band(band, row, 0);
    const struct sell_strip found = {(int32_t)at, image % LANES != 0 ? (int32_t)(band->slice_step - 1) * LANES : 0,
                                     (int32_t)offset, diagonal.mask};
    *strip = found;
    return at >= INT32_MIN;
}

/* The most diagonals that take fewer bytes than an index for each of a slice's entries. */
SHARED_FUNCTION int32_t affordable_diagonals(int64_t entries, starcg_type type)
{
    const int64_t size = (int64_t)type_size(type);
    return (int32_t)min64((entries * (size + 4) + LANES) / (LANES * size + 8), MAX_WIDTH);
}

/* A stencil's kernel visits every tap in every row, so the taps are limited to twice the mean row length. */
SHARED_FUNCTION int32_t affordable_taps(int64_t entries, int32_t rows)
{
    return (int32_t)min64(MAX_WIDTH, 2 * entries / rows);
}

enum { SAMPLED_CHUNKS = 64 };

/* Chunk i of a sample of up to SAMPLED_CHUNKS. */
SHARED_FUNCTION int64_t sampled_chunk(int64_t i, int64_t chunks)
{
    const int64_t taken = min64(SAMPLED_CHUNKS, chunks);
    return i * chunks / taken + i * 7919 % (chunks / taken);
}

#endif
