/* The contract of the finite-difference kernel. */
#ifndef STARCG_KERNEL_STENCIL_H
#define STARCG_KERNEL_STENCIL_H

#include "kernel/kernel.h"

struct stencil {
    int64_t points[3];
    double weights[3]; /* 1 / spacing^2 */
};

/* y = centre u - the sum, axis by axis, of weight (u before + u after). u has a ghost layer all round; the centre is
 * real. */
struct stencil_call {
    struct shape shape;
    struct stencil stencil;
    const void *centre, *padded;
    void *y;
};
DECLARE_KERNELS(stencil);

#endif
