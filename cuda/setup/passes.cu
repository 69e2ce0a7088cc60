#include "cuda/launch.cuh"
#include "cuda/setup/setup.h"

/* Thread blocks are small, so that the few long rows of a coarse level spread over all multiprocessors. */
constexpr int PASS_THREADS = 64;

#define PASS_KERNEL(name, type)                                                                                        \
    static __global__ void name##_kernel(const __grid_constant__ type call, int64_t count)                             \
    {                                                                                                                  \
        if (thread_index() < count)                                                                                    \
            name(&call, thread_index());                                                                               \
    }
EACH_PASS(PASS_KERNEL)

void cuda_run_pass(enum pass pass, const void *call, int64_t count)
{
    const dim3 grid = grid_over(count, PASS_THREADS, 1);
#define LAUNCH_PASS(name, type)                                                                                        \
    if (pass == PASS_##name)                                                                                           \
        launch(name##_kernel, grid, PASS_THREADS, cudaStreamPerThread, *(const type *)call, count);
    EACH_PASS(LAUNCH_PASS)
}
