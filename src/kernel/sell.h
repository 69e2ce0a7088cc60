/* A block of rows in sliced ELLPACK, in one allocation that CPU vectors and GPU warps read alike. The sorted encodings
 * are SELL-C-sigma with C = 32 and sigma = 256 (Kreutzer, Hager, Wellein, Fehske and Bishop, 2014).
 *
 * A chunk has eight slices of 32 rows, and each row of a slice is a lane. Where a slice stores its own values, entry j
 * of lane l is at [32 j + l]. Columns are stored as codes: a code below `own` indexes the block's own part of the
 * vector, and otherwise code - own indexes its ghosts.
 *
 * The order of a row's sum depends on that row alone. A row of up to LONG_ROW entries is summed by fused multiply-adds
 * in ascending global column, starting from +0; +0 is added once more at the end, so that padding cannot change the
 * sign of a zero. In a longer row, entry j is accumulated into term j mod 256, and the terms are summed as a chunk's
 * are (sums.h), in the row's precision. */
#ifndef STARCG_KERNEL_SELL_H
#define STARCG_KERNEL_SELL_H

#include "kernel/sums.h"

enum {
    LONG_ROW = 128,
    INDEX_UNIT = 16, /* bytes */
    WINDOWS = 8,
    WINDOW_BITS = 13,
    WINDOW = 1 << WINDOW_BITS,
};

enum sell_encoding {
    /* Rows from anywhere in the chunk, sorted by length. Indices: 32 bytes that give each lane's row in the chunk, then
     * a column code for each value. A row is padded with zeros on its last column. */
    SELL_INDEXED,
    /* Like SELL_INDEXED, but with 16-bit codes, preceded by a 32-bit shift for each window of WINDOW columns. The
     * column code is code + shift[code / WINDOW]. A window holds only own columns or only ghosts. */
    SELL_WINDOWS,
    /* Consecutive rows that share their column offsets. Indices: a sell_diagonal for each j. */
    SELL_DIAGONALS,
    /* Diagonals of a symmetric block without ghosts, of which only the upper triangle is stored. Every slice of the
     * block has 32 values for each of the band's offsets from 0 up. An entry a_ij below the diagonal is read from a_ji,
     * among an earlier slice's values. Indices: a sell_strip for each j. */
    SELL_BAND,
    /* A whole chunk without ghosts whose rows are a constant-coefficient stencil, so that it stores no values per row.
     * Indices: a sell_tap for each j. */
    SELL_STENCIL,
    SELL_ENCODINGS
};

/* One diagonal of a slice: each lane l in the mask has the column code first + l. These columns are all own or all
 * ghosts. */
struct __attribute__((aligned(8))) sell_diagonal {
    int32_t first;
    uint32_t mask;
};

SHARED_FUNCTION bool holds_ghosts(struct sell_diagonal diagonal, int64_t own)
{
    return diagonal.first >= own || (diagonal.mask & (((uint64_t)1 << min64(own - diagonal.first, LANES)) - 1)) == 0;
}

/* One diagonal of a band slice: each row i in the mask has an entry in column i + offset. Lane l's value is at index at
 * + l from the slice's own values. The transposed entries of a subdiagonal may span two slices; the lanes in the second
 * add `jump` to that index. Slices with equal lists of strips, or of taps, share one copy. */
struct __attribute__((aligned(16))) sell_strip {
    int32_t at, jump;
    int32_t offset;
    uint32_t mask;
};

/* The first lane whose index includes `jump`. */
SHARED_FUNCTION int32_t strip_split(struct sell_strip strip)
{
    return LANES - (int32_t)((uint32_t)strip.offset % LANES);
}

/* One stencil coefficient: each row i in its slice's mask has this value in column i + offset. Offsets may repeat. */
struct __attribute__((aligned(16))) sell_tap {
    double value;
    int32_t offset, unused;
    uint32_t masks[CHUNK_SLICES];
};

struct __attribute__((aligned(16))) sell_slice {
    uint32_t values;  /* where they start, in units of 32 elements */
    uint32_t indices; /* where they start, in INDEX_UNITs */
    uint8_t encoding, width;
    uint8_t filled;     /* lanes below this have entries here */
    uint8_t short_rows; /* then come empty rows, up to this lane */
    uint8_t rows;       /* then long rows, which are stored apart, up to this one */
    uint8_t has_ghosts;
    uint8_t windows_adjoin; /* the windows are contiguous, so all have the same shift, and none has ghosts */
};

/* Whether the slice's indices begin with its lanes' rows. */
SHARED_FUNCTION bool is_sorted(struct sell_slice slice)
{
    return slice.encoding == SELL_INDEXED || slice.encoding == SELL_WINDOWS;
}

SHARED_FUNCTION int32_t index_bytes(struct sell_slice slice)
{
    switch (slice.encoding) {
    case SELL_INDEXED: return slice.rows > 0 ? LANES + slice.width * LANES * (int32_t)sizeof(int32_t) : 0;
    case SELL_WINDOWS:
        return LANES + WINDOWS * (int32_t)sizeof(int32_t) + slice.width * LANES * (int32_t)sizeof(uint16_t);
    case SELL_DIAGONALS: return (slice.width + slice.width % 2) * (int32_t)sizeof(struct sell_diagonal);
    case SELL_BAND: return slice.width * (int32_t)sizeof(struct sell_strip);
    default: return slice.width * (int32_t)sizeof(struct sell_tap);
    }
}

/* The number of values that the slice stores for itself alone. */
SHARED_FUNCTION int32_t value_count(struct sell_slice slice)
{
    return slice.encoding == SELL_BAND || slice.encoding == SELL_STENCIL ? 0 : slice.width * LANES;
}

/* A row of more than LONG_ROW entries, stored outside the slices. Long rows are listed in ascending order. */
struct sell_long_row {
    uint32_t values, indices; /* as in a slice; the indices are column codes */
    int32_t row, length;
};

/* The byte offsets of a packed block's parts, and the sizes that a kernel needs. The slice headers are at offset 0. */
struct sell_layout {
    int64_t long_rows_at, indices_at, values_at, bytes;
    int32_t long_rows;
    int32_t own, ghosts;
    int32_t rows;
    uint32_t encodings; /* a bit for each that is used */
    int32_t band_step;  /* the stride between consecutive slices' values in the band, in units of 32 */
};

struct sell_view {
    const struct sell_slice *slices;
    const struct sell_long_row *long_rows;
    const uint8_t *indices;
    const void *values;
};

SHARED_FUNCTION struct sell_view sell_view_of(const void *packed, const struct sell_layout *layout)
{
    const uint8_t *const bytes = (const uint8_t *)packed;
    const struct sell_view view = {(const struct sell_slice *)packed,
                                   (const struct sell_long_row *)(bytes + layout->long_rows_at),
                                   bytes + layout->indices_at, bytes + layout->values_at};
    return view;
}

#endif
