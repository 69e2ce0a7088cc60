#include "cuda/sums.cuh"

static_assert(MAX_ROOTS <= FAN * FAN, "two levels of warps must cover the roots");

/* A thread block for each column. */
static __global__ void reduce_kernel(const reduce_call call)
{
    __shared__ double groups[SUM_SLOTS][FAN];
    __shared__ scalar_workspace workspace;
    const int column = blockIdx.x, columns = call.shape.columns, count = (int)divide_up(call.shape.rows, FAN);
    if (has_stopped(call.scalars, column))
        return;
    double sums[SUM_SLOTS];
    for (int group = threadIdx.x / LANES; group < count; group += THREADS / LANES) {
        warp_trees<SUM_SLOTS>(sums, call.shape.rows - group * FAN, [&](int s, int i) {
            return call.roots[root_index(group * FAN + i, column, columns) + s];
        });
        for (int s = 0; s < SUM_SLOTS; s++)
            if (threadIdx.x % LANES == 0)
                groups[s][group] = sums[s];
    }
    __syncthreads();
    if (threadIdx.x >= LANES)
        return;
    warp_trees<SUM_SLOTS>(sums, count, [&](int s, int i) { return groups[s][i]; });
    double *const totals = call.recurrences != 0 ? workspace.totals : call.totals + root_index(0, column, columns);
    for (int s = 0; s < SUM_SLOTS; s++)
        if (threadIdx.x == 0)
            totals[s] = sums[s];
    if (call.recurrences != 0)
        advance_scalars(call.recurrences, workspace, call.scalars, column, columns);
}

void cuda_reduce(const reduce_call *call, gpu_stream stream)
{
    launch(reduce_kernel, dim3(call->shape.columns), THREADS, stream, *call);
}
