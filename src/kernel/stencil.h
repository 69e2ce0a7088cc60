/* The contract of the finite-difference kernel. */
#ifndef STARCG_KERNEL_STENCIL_H
#define STARCG_KERNEL_STENCIL_H

#include "kernel/kernel.h"

enum { AXES = 3, MAX_RADIUS = 4 };

/* A symmetric star of 6 radius + 1 points, on a row-major box. */
struct stencil {
    int64_t points[AXES];
    int64_t radius;                   /* from 1 to MAX_RADIUS */
    double weights[AXES][MAX_RADIUS]; /* of the neighbours at distance 1, 2, ... */
};

/* y = centre u + the sum of weight (u before + u after). Each term is one fused multiply-add, axis by axis and from the
 * nearest pair outwards. u is padded with `radius` ghost layers on every side, and the centre is real.
 * Per point: two reads and one write, if the cache holds the neighbours. */
struct stencil_call {
    struct shape shape;
    struct stencil stencil;
    const void *centre, *padded;
    void *y;
};
DECLARE_KERNELS(stencil);

#endif
