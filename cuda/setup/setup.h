/* The CUDA kernels of multigrid's setup. All are queued on the calling thread's default stream, on its current GPU. */
#ifndef STARCG_CUDA_SETUP_SETUP_H
#define STARCG_CUDA_SETUP_SETUP_H

#include "kernel/sell.h"
#include "kernel/setup/passes.h"

/* ---- passes.cu ---- */

C_LINKAGE void cuda_run_pass(enum pass pass, const void *call, int64_t count);

/* ---- sorting.cu: these return the bytes of `work` that they need, and do nothing else if it is NULL ---- */

/* An exclusive prefix sum in place: turns `count` row lengths into row starts, followed by their total. */
C_LINKAGE size_t cuda_scan(int64_t *lengths, int64_t count, void *work);

/* The conjugate transpose. `to` must have room for its starts and its entries, of which there are fewer than 2^31. */
C_LINKAGE size_t cuda_adjoint(const struct rows *from, const struct rows *to, void *work);

/* ---- product.cu ---- */

/* c = a b, where the columns of b come in aligned runs of `run`. While c.columns is NULL, only the rows' lengths are
 * computed, into c.starts. A row's cost is its length in c times its length in a; one that costs too much is abandoned,
 * and sets `too_long`. */
struct multiplication {
    struct rows a, b, c;
    int32_t run;
    int32_t *too_long;
};
C_LINKAGE void cuda_multiply_rows(const struct multiplication *call);

/* ---- slicing.cu ---- */

enum { SLICING_VALUES, SLICING_INDICES, SLICING_LONG_ROWS, SLICING_PARTS };

/* Packs a CSR matrix without ghosts as SELL_INDEXED slices. While `packed` is NULL, only each chunk's sizes are
 * computed, into `starts`. */
struct slicing {
    struct rows rows;
    starcg_type type;
    int64_t *starts[SLICING_PARTS]; /* in the units of kernel/sell.h */
    struct sell_layout layout;
    uint8_t *packed;
};
C_LINKAGE void cuda_slice_rows(const struct slicing *call);

#endif
