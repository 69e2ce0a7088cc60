/* A GPU's part in building a hierarchy. All of it is queued on the calling thread's own stream, on its current GPU. */
#ifndef STARCG_CUDA_SETUP_SETUP_H
#define STARCG_CUDA_SETUP_SETUP_H

#include "kernel/sell.h"
#include "kernel/setup/passes.h"

/* ---- passes.cu ---- */

C_LINKAGE void cuda_run_pass(enum pass pass, const void *call, int64_t count);

/* ---- sorting.cu: without `work`, these only say how many bytes of it they need ---- */

/* Turns `count` lengths into starts, followed by their total. */
C_LINKAGE size_t cuda_scan(int64_t *lengths, int64_t count, void *work);

/* `to` has room for its starts and entries, of which there are fewer than 2^31. */
C_LINKAGE size_t cuda_adjoint(const struct rows *from, const struct rows *to, void *work);

/* ---- product.cu ---- */

/* c = a b, where the columns of b come in whole runs. Until c has columns, its rows' lengths go to its starts instead.
 * A row's cost is its length times that of a's; one that costs too much is left out, and sets `too_long`. */
struct multiplication {
    struct rows a, b, c;
    int32_t run;
    int32_t *too_long;
};
C_LINKAGE void cuda_multiply_rows(const struct multiplication *call);

/* ---- slicing.cu ---- */

enum { SLICING_VALUES, SLICING_INDICES, SLICING_LONG_ROWS, SLICING_PARTS };

/* Packs rows without ghosts as indexed slices. Until there is room, each chunk's sizes go to its starts instead. */
struct slicing {
    struct rows rows;
    starcg_type type;
    int64_t *starts[SLICING_PARTS]; /* in the units of kernel/sell.h */
    struct sell_layout layout;
    uint8_t *packed;
};
C_LINKAGE void cuda_slice_rows(const struct slicing *call);

#endif
