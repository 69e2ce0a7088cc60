/* The methods' scalar recurrences, at the end of a kernel that has summed a total. */
#ifndef STARCG_CUDA_RECURRENCES_CUH
#define STARCG_CUDA_RECURRENCES_CUH

#include "cuda/scalar.cuh"
#include "krylov/recurrences.h"

/* A column's scalars and totals in shared memory. */
struct scalar_workspace {
    struct scalars scalars;
    double totals[SUM_SLOTS];
};

/* Not inlined, so that all methods together cost the calling kernel few registers and little code. */
static __device__ __noinline__ void run_in_workspace(recurrence_list list, scalar_workspace *workspace)
{
    run_recurrences(list, &workspace->scalars, workspace->totals);
}

/* Runs the recurrences on a column's totals, which lane 0 has put in the workspace, and keeps its record. Called by a
 * whole warp, whose lanes load and store the scalars together. */
DEVICE_FUNCTION void advance_scalars(recurrence_list list, scalar_workspace &workspace, struct scalars *all,
                                     int32_t column, int32_t columns)
{
    static_assert(sizeof(struct scalars) == LANES * sizeof(int64_t), "a lane takes one word");
    const int lane = threadIdx.x % LANES;
    int64_t *const global = (int64_t *)&all[column] + lane, *const shared = (int64_t *)&workspace.scalars + lane;
    *shared = *global;
    __syncwarp();
    if (lane == 0) {
        run_in_workspace(list, &workspace);
        keep_record(&workspace.scalars.progress, all, column, columns);
    }
    __syncwarp();
    *global = *shared;
}

#endif
