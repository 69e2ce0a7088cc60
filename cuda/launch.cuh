/* How kernels are launched. */
#ifndef STARCG_CUDA_LAUNCH_CUH
#define STARCG_CUDA_LAUNCH_CUH

#include "cuda/device.h"
#include "cuda/scalar.cuh"

constexpr int THREADS = 256;

/* Every kernel begins with this. From compute capability 9.0 on, a kernel is started while the one before it still
 * runs, which hides the launch latency, and waits here until that one's results are in memory. */
DEVICE_FUNCTION void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* A failure is left for cudaGetLastError. */
template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), dim3 grid, int threads, gpu_stream stream, Arguments... arguments)
{
#if CUDART_VERSION >= 12030
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {grid, dim3(threads), 0, stream, &early, gpu_kernels_wait() ? 1U : 0U};
    cudaLaunchKernelEx(&config, kernel, arguments...);
#else
    kernel<<<grid, threads, 0, stream>>>(arguments...);
#endif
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
