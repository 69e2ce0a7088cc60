/* The CUDA kernels of a setup. All are queued on the calling thread's default stream, on its current GPU. */
#ifndef STARCG_CUDA_SETUP_SETUP_H
#define STARCG_CUDA_SETUP_SETUP_H

#include "kernel/band.h"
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
 * computed, into c.starts. A row that would take longer than sorting all the product's terms is abandoned,
 * and sets `too_long`. */
struct multiplication {
    struct rows a, b, c;
    int32_t run;
    int32_t *too_long;
};
C_LINKAGE void cuda_multiply_rows(const struct multiplication *call);

/* ---- slicing.cu ---- */

enum { SLICING_VALUES, SLICING_INDICES, SLICING_LONG_ROWS, SLICING_PARTS };

/* Of a whole block, in the units of kernel/sell.h. It starts zeroed. */
struct slicing_totals {
    int64_t sizes[SLICING_PARTS];
    uint32_t encodings;
};

/* Packs a CSR matrix without ghosts. While `packed` is NULL, it only computes sizes: the totals, and each chunk's,
 * which go into `starts` one part after the other. For the second run, those must have been turned into their prefix
 * sums. */
struct slicing {
    struct rows rows;
    starcg_type type;
    bool regular; /* look for stencils and diagonals */
    bool narrow;  /* look for windows */
    struct band band;
    int64_t *starts;
    struct slicing_totals *totals;
    struct sell_layout layout;
    uint8_t *packed;
};
C_LINKAGE void cuda_slice_rows(const struct slicing *call);

enum { SAMPLED_SLICES = SAMPLED_CHUNKS * CHUNK_SLICES };

/* The diagonals of a sample of the whole chunks. Diagonal j of slice s is lists[j * SAMPLED_SLICES + s], and a slice
 * that they do not suit gets a negative width. */
C_LINKAGE void cuda_sample_diagonals(const struct slicing *call, int32_t *widths, struct sell_diagonal *lists);

enum { PATTERN_SLOTS = 1 << 14 };

/* Has stencil and band slices with equal lists read one copy, which then stays in the cache. `slots` must be zeroed. */
C_LINKAGE void cuda_share_patterns(const struct slicing *call, int32_t *slots);

#endif
