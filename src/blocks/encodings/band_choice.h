/* Chooses the offsets of a symmetric band from a sample of the chunks. There is no band unless it saves bytes. */
#ifndef STARCG_BLOCKS_ENCODINGS_BAND_CHOICE_H
#define STARCG_BLOCKS_ENCODINGS_BAND_CHOICE_H

#include "kernel/band.h"

/* Of a slice. */
struct diagonals {
    int32_t width; /* negative if they do not suit it */
    struct sell_diagonal list[MAX_WIDTH + 1];
};

/* Finds the diagonals of each slice of the sample's i-th chunk. They do not suit a stencil. */
typedef void chunk_sampler(const void *context, int64_t i, struct diagonals slices[CHUNK_SLICES]);

/* For a square block of so many rows. The sample is of its whole chunks. */
struct band choose_band(int64_t rows, chunk_sampler *sampler, const void *context);

/* The strips of the slice that begins at `row`. Fails unless each diagonal has one. */
bool find_strips(const struct band *band, int64_t row, const struct diagonals *diagonals, int64_t own,
                 struct sell_strip *strips);

#endif
