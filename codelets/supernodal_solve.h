/* The solve with a supernodal Cholesky factor, which stays in host memory and so runs only on a core. */
#ifndef STARCG_CODELETS_SUPERNODAL_SOLVE_H
#define STARCG_CODELETS_SUPERNODAL_SOLVE_H

#include "codelets/codelets.h"
#include "kernel/supernodal.h"

/* The scalars are the stop mask, or NULL. */
struct supernodal_handles {
    starpu_data_handle_t scalars, b, work, x;
};

/* The kernel itself, on host memory. */
void supernodal_solve(const struct supernodal_solve_call *call);

/* Adds the step, to a block that runs on a core. The factor must last until the builder forgets its batches. */
void submit_supernodal_solve(struct step_target target, const struct supernodal_factor *factor,
                             struct supernodal_handles handles);

/* For a block that may run on a GPU: waits for the steps so far, and solves on the calling thread. A batch must then
 * not be repeated, since this is no part of it. */
void run_supernodal_solve(struct step_target target, const struct supernodal_factor *factor,
                          struct supernodal_handles handles);

#endif
