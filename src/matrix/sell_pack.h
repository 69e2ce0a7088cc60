/* Converts a block of rows to the layout of kernel/sell.h. */
#ifndef STARCG_MATRIX_SELL_PACK_H
#define STARCG_MATRIX_SELL_PACK_H

#include "kernel/sell.h"
#include "matrix/ghosts.h"

struct sell_source {
    const starcg_matrix *matrix;
    struct range rows; /* begins at a chunk */
    const struct ghosts *ghosts;
    starcg_type type;
    double scale; /* every value is multiplied by it */
};

/* `packed` gets layout->bytes from allocate(). */
starcg_status sell_pack(const struct sell_source *source, struct sell_layout *layout, void **packed);

/* About the bytes of the whole matrix once packed, from a sample of its rows. */
double sell_estimate(const starcg_matrix *matrix, starcg_type type);

#endif
