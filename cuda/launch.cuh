/* How kernels are launched. */
#ifndef STARCG_CUDA_LAUNCH_CUH
#define STARCG_CUDA_LAUNCH_CUH

#include "cuda/scalar.cuh"

constexpr int THREADS = 256;

/* A failure is left for cudaGetLastError. */
template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), dim3 grid, int threads, gpu_stream stream, Arguments... arguments)
{
    kernel<<<grid, threads, 0, stream>>>(arguments...);
}

/* A grid with a thread block for each `per_block` rows in x, and the columns in y. */
static inline dim3 grid_over(int64_t rows, int64_t per_block, int32_t columns)
{
    return dim3((unsigned)divide_up(rows, per_block), (unsigned)columns);
}

DEVICE_FUNCTION int64_t thread_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

#endif
