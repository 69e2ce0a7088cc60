/* The contract of each kernel: what it computes, and the pointers that it takes. */
#ifndef STARCG_KERNEL_CALLS_H
#define STARCG_KERNEL_CALLS_H

#include "kernel/sell.h"

/* x = value. */
struct fill_call {
    struct shape shape;
    double value[2];
    void *x;
};
DECLARE_KERNELS(fill);

/* out[i] = x[indices[i]] in each column. `shape` is that of out. */
struct pack_call {
    struct shape shape;
    int64_t x_rows;
    const int32_t *indices;
    const void *x;
    void *out;
};
DECLARE_KERNELS(pack);

enum { GATHER_PARTS = 16 };

/* Lays the parts end to end in each column of out, from row `first` on. `shape` is that of out. */
struct gather_call {
    struct shape shape;
    int64_t first;
    int32_t parts;
    int32_t part_rows[GATHER_PARTS];
    const void *part[GATHER_PARTS];
    void *out;
};
DECLARE_KERNELS(gather);

/* The sums are the real and imaginary parts of x'y, with x conjugated. */
struct dot_call {
    struct shape shape;
    struct sum_target sums;
    const void *x, *y;
};
DECLARE_KERNELS(dot);

/* Finishes the tree over the roots of all blocks, and applies the rule to each running column's totals.
 * `shape.rows` counts the roots. */
struct reduce_call {
    struct shape shape;
    enum cg_rule rule;
    const double *roots;
    struct cg_state *state;
};
DECLARE_KERNELS(reduce);

/* y = A x and, if there are roots, the sum Re x'y. Per row: its entries, one read of x, one write of y. */
struct spmv_call {
    struct shape shape;
    struct sum_target sums;
    struct sell_layout layout;
    struct sell_view matrix;
    const void *x, *ghosts;
    void *y;
};
DECLARE_KERNELS(spmv);

/* r -= alpha q, with the sums of cg_state.h; without the real weights, only r'r. Per row: three reads, one write. */
struct update_residual_call {
    struct shape shape;
    struct sum_target sums;
    const void *q, *weights;
    void *r;
};
DECLARE_KERNELS(update_residual);

/* x += alpha p, then p = w z + beta p, on the columns in `phase`; without the real weights, w = 1.
 * Per row: four reads, two writes. */
struct update_direction_call {
    struct shape shape;
    enum cg_phase phase;
    const struct cg_state *state;
    const void *z, *weights;
    void *x, *p;
};
DECLARE_KERNELS(update_direction);

#endif
