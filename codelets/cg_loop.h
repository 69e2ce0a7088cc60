#ifndef STARCG_CODELETS_CG_LOOP_H
#define STARCG_CODELETS_CG_LOOP_H

#include "kernel/cg_loop.h"

/* Whether the three calls are an iteration of CG on one block, with no preconditioner or a fused diagonal one. That is
 * all that the cooperative kernel computes. */
bool is_cg_iteration(const struct cg_loop_call *call);

#endif
