/* A block of rows in sliced ELL, in one piece of memory that CPU vectors and GPU warps read alike.
 *
 * A chunk has eight slices of 32 rows. Entry j of the slice's lane l has its value at [32 j + l].
 * A column code below `own` indexes the block's own vector; code - own indexes its ghosts.
 *
 * The order of a row's sum depends on that row alone. Up to LONG_ROW entries: multiply-adds in ascending global column,
 * from +0, and then + 0 once more, so that padding cannot change the sign of a zero. Longer rows: entry j is
 * multiply-added to term j mod 256, and the terms are summed as a chunk's are (sums.h), in the row's precision. */
#ifndef STARCG_KERNEL_SELL_H
#define STARCG_KERNEL_SELL_H

#include "kernel/sums.h"

enum {
    LONG_ROW = 128,
    INDEX_UNIT = 16, /* bytes */
};

enum sell_encoding {
    /* Rows from anywhere in the chunk, sorted by length. Indices: 32 bytes that give each lane's row in the chunk, then
     * a column code for each value. A row is padded with zeros on its last column. */
    SELL_INDEXED,
    /* Consecutive rows that share their column offsets. Indices: a sell_diagonal for each j. */
    SELL_DIAGONALS,
};

/* Each lane l in the mask has the column code first + l. They are all own or all ghosts. */
struct __attribute__((aligned(8))) sell_diagonal {
    int32_t first;
    uint32_t mask;
};

struct __attribute__((aligned(16))) sell_slice {
    uint32_t values;  /* where they start, in units of 32 elements */
    uint32_t indices; /* where they start, in INDEX_UNITs */
    uint8_t encoding, width;
    uint8_t filled;     /* lanes below this have entries here */
    uint8_t short_rows; /* then come empty rows, up to this lane */
    uint8_t rows;       /* then long rows, which are stored apart, up to this one */
    uint8_t has_ghosts;
};

struct sell_long_row {
    uint32_t values, indices; /* as in a slice; the indices are column codes */
    int32_t row, length;
};

/* Byte offsets of the parts, after the slices at 0, and the sizes that a kernel needs. */
struct sell_layout {
    int64_t long_rows_at, indices_at, values_at, bytes;
    int32_t long_rows;
    int32_t own, ghosts;
    int32_t rows;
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
