/* The state that the encodings of kernel/sell.h share while a block is packed. The same code visits each chunk twice: a
 * counting pass finds its size, and a writing pass stores it at its offset. */
#ifndef STARCG_BLOCKS_ENCODINGS_PACKER_H
#define STARCG_BLOCKS_ENCODINGS_PACKER_H

#include <string.h>

#include "blocks/encodings/band_choice.h"
#include "blocks/encodings/patterns.h"
#include "blocks/sell_pack.h"

struct packer {
    const struct sell_source *source;
    struct patterns *patterns; /* shared index lists, which come first in the block's indices */
    struct band band;
    struct sell_layout layout;
    uint8_t *packed; /* NULL while counting */
};

/* The write position in each part of the block: in groups of 32 values, in INDEX_UNITs and in rows. */
struct cursor {
    int64_t values, indices, long_rows;
};

static inline int64_t row_length(const struct packer *packer, int64_t row)
{
    return packer->source->matrix->starts[row + 1] - packer->source->matrix->starts[row];
}

static inline int64_t own_columns(const struct packer *packer)
{
    return packer->source->ghosts->own.end - packer->source->ghosts->own.begin;
}

static inline void *values_at(const struct packer *packer, const struct cursor *cursor)
{
    return packer->packed + packer->layout.values_at +
           cursor->values * LANES * (int64_t)type_size(packer->source->type);
}

static inline uint8_t *indices_at(const struct packer *packer, const struct cursor *cursor)
{
    return packer->packed + packer->layout.indices_at + cursor->indices * INDEX_UNIT;
}

/* Stores the scaled value of entry `at`, or zero padding if `at` is negative. */
static inline void put_value(const struct sell_source *source, void *values, int64_t place, int64_t at)
{
    const starcg_scalar value = at >= 0 ? csr_value(source->matrix, at) : (starcg_scalar){0, 0};
    set_vector_element(source->type, values, place,
                       (starcg_scalar){source->scale * value.re, source->scale * value.im});
}

/* Stores indices at the cursor, and gives their offset in INDEX_UNITs. */
static inline uint32_t put_indices(const struct packer *packer, struct cursor *cursor, const void *indices,
                                   size_t bytes)
{
    const int64_t place = cursor->indices;
    if (packer->packed != NULL)
        memcpy(indices_at(packer, cursor), indices, bytes);
    cursor->indices += divide_up((int64_t)bytes, INDEX_UNIT);
    return (uint32_t)place;
}

/* As put_indices, but slices with equal lists share one copy while the pattern table has room. */
static inline uint32_t put_pattern(const struct packer *packer, struct cursor *cursor, const void *indices,
                                   size_t bytes)
{
    const int64_t shared = patterns_find(packer->patterns, indices, bytes);
    return shared >= 0 ? (uint32_t)shared : put_indices(packer, cursor, indices, bytes);
}

/* The header of a slice of consecutive rows. */
static inline struct sell_slice plain_slice(enum sell_encoding encoding, int32_t width, int32_t rows, uint32_t indices)
{
    return (struct sell_slice){.indices = indices,
                               .encoding = (uint8_t)encoding,
                               .width = (uint8_t)width,
                               .filled = (uint8_t)rows,
                               .short_rows = (uint8_t)rows,
                               .rows = (uint8_t)rows};
}

/* Below, `first` is a row of the matrix. A bool result tells whether the encoding suits the rows. */

/* stencil.c: packs a whole chunk as a stencil. */
bool pack_stencil(const struct packer *packer, int64_t first, int32_t rows, struct cursor *cursor,
                  struct sell_slice *slices);

/* diagonals.c: merges a slice's entries into diagonals, unless an index for each entry would take fewer bytes. */
bool find_diagonals(const struct packer *packer, int64_t first, int32_t rows, struct diagonals *diagonals);
void pack_diagonals(const struct packer *packer, int64_t first, int32_t rows, const struct diagonals *diagonals,
                    struct cursor *cursor, struct sell_slice *slice);

/* band.c: the first function sets the packer's band, if the block is symmetric. */
void find_band(struct packer *packer);
bool pack_band(const struct packer *packer, int64_t first, int32_t rows, const struct diagonals *diagonals,
               struct cursor *cursor, struct sell_slice *slice);
void fill_planes(const struct packer *packer, int64_t first, int32_t rows);

/* indexed.c: packs the rows of a chunk that `order` lists. They come longest first, then the empty rows, then the long
 * rows. */
void pack_indexed(const struct packer *packer, int64_t first, const uint8_t *order, int32_t rows, struct cursor *cursor,
                  struct sell_slice *slice);
void pack_long_row(const struct packer *packer, int64_t row, struct cursor *cursor);

/* windows.c: compresses an indexed slice's column codes to 16 bits. Adjoining windows cover one contiguous range from
 * `least` on; for them, the counting pass does not read `codes`. */
void pack_adjoining_windows(const struct packer *packer, const int32_t *codes, int32_t least, struct cursor *cursor,
                            struct sell_slice *slice);
bool pack_windows(const struct packer *packer, const int32_t *codes, struct cursor *cursor, struct sell_slice *slice);

#endif
