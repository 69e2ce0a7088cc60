/* Converts a block of CSR rows to sliced ELL, in the layout of kernel/sell.h. It builds on SELL-C-sigma (Kreutzer,
 * Hager, Wellein, Fehske and Bishop, 2014), with slices of C = 32 rows that are sorted within chunks of sigma = 256. */
#ifndef STARCG_BLOCKS_SELL_PACK_H
#define STARCG_BLOCKS_SELL_PACK_H

#include "blocks/ghosts.h"
#include "kernel/sell.h"

struct sell_source {
    const struct csr *matrix;
    struct range rows; /* must begin at a chunk boundary */
    const struct ghosts *ghosts;
    starcg_type type;
    double scale;   /* every value is multiplied by it */
    bool symmetric; /* exactly Hermitian, in pattern and values */
    bool irregular; /* skips the search for stencils, diagonals and windows */
    bool consumed;  /* the rows' columns and values are discarded as they are packed, so that both are not held whole */
};

/* *packed gets layout->bytes of memory, which the caller frees. */
starcg_status sell_pack(const struct sell_source *source, struct sell_layout *layout, void **packed);

/* Sets a layout's byte offsets and size. Its `long_rows` must be set. `indices` counts INDEX_UNITs, and `values` groups
 * of 32. */
void sell_place_parts(struct sell_layout *layout, int64_t chunks, int64_t indices, int64_t values, starcg_type type);

struct sell_size {
    double bytes;
    int64_t entries[SELL_ENCODINGS + 1]; /* in each encoding, and then in long rows */
};

/* The packed size of `rows` as one block; the other rows must be empty. With `sample`, the bytes are an estimate, and
 * the entries are those of the sampled chunks. */
starcg_status sell_measure(const struct csr *matrix, struct range rows, starcg_type type, bool symmetric, bool sample,
                           struct sell_size *size);

#endif
