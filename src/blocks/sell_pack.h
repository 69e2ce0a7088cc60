/* Converts a block of rows to the layout of kernel/sell.h. */
#ifndef STARCG_BLOCKS_SELL_PACK_H
#define STARCG_BLOCKS_SELL_PACK_H

#include "blocks/ghosts.h"
#include "kernel/sell.h"

struct sell_source {
    const struct csr *matrix;
    struct range rows; /* begins at a chunk */
    const struct ghosts *ghosts;
    starcg_type type;
    double scale;   /* every value is multiplied by it */
    bool symmetric; /* exactly, in pattern and values */
    bool irregular; /* so it is not worth searching for stencils, diagonals and windows */
};

/* `packed` gets layout->bytes from allocate(). */
starcg_status sell_pack(const struct sell_source *source, struct sell_layout *layout, void **packed);

/* Sets the offsets and the bytes of a layout that has its long rows, from the sizes in the units of kernel/sell.h. */
void sell_place_parts(struct sell_layout *layout, int64_t chunks, int64_t indices, int64_t values, starcg_type type);

struct sell_size {
    double bytes;
    int64_t entries[SELL_ENCODINGS + 1]; /* in each encoding, and then in long rows */
};

/* The size of `rows` as one block; the other rows must be empty. From a `sample` of its rows, the bytes are an estimate
 * and the entries are the sample's. */
starcg_status sell_measure(const struct csr *matrix, struct range rows, starcg_type type, bool symmetric, bool sample,
                           struct sell_size *size);

#endif
