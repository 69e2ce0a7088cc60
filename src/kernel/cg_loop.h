/* The contract of the cooperative kernel that runs many iterations of CG on a small system. */
#ifndef STARCG_KERNEL_CG_LOOP_H
#define STARCG_KERNEL_CG_LOOP_H

#include "kernel/calls.h"

/* So many rounds of the three calls, which codelets/cg_loop.c has checked to be an iteration of CG. */
struct cg_loop_call {
    struct update_direction_call direction;
    struct spmv_call product;
    struct update_residual_call residual;
    int64_t rounds;
};

/* Says whether it has queued them; it declines a system that is too large. */
C_LINKAGE bool cuda_cg_loop(const struct cg_loop_call *call, gpu_stream stream);

#endif
