/* A stand-in for the CUDA runtime and driver, to be preloaded as libcuda.so.1. Its GPUs' memory is the host's, and
 * their kernels do nothing, so it shows which GPUs a process opens and whether it hangs, but gives no answers.
 *
 * - STAND_IN_GPUS has a letter for each GPU of the node: o is in order, f is full, l has little memory, t is taken by a
 *   process in exclusive mode, and a is of an architecture that the build lacks.
 * - STAND_IN_HIDDEN hides so many of the first, as a control group does. CUDA_VISIBLE_DEVICES picks among the rest.
 * - STAND_IN_LOG names a file that gets the node's number of each GPU that the process opens.
 * - STAND_IN_QUEUES names a file that gets CUDA_DEVICE_MAX_CONNECTIONS, at each call that could start CUDA.
 */
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { MOST = 32, UUID_BYTES = 16 };

static const size_t TOTAL = (size_t)8 << 30, LITTLE = 40000000;

static struct gpu {
    int number;
    char state;
    atomic_bool open;
} gpus[MOST];
static int count;

static _Thread_local struct gpu *current;
static _Thread_local cudaError_t last_error;

__attribute__((constructor)) static void read_node(void)
{
    const char *const states = getenv("STAND_IN_GPUS"), *const hidden = getenv("STAND_IN_HIDDEN");
    const int first = hidden != NULL ? (int)strtol(hidden, NULL, 10) : 0,
              all = states != NULL ? (int)strlen(states) : 0;
    char *visible = getenv("CUDA_VISIBLE_DEVICES");
    for (; count < MOST && (visible == NULL || *visible != '\0'); count++) {
        const int number = first + (visible != NULL ? (int)strtol(visible + (*visible == ','), &visible, 10) : count);
        if (states == NULL || number >= all)
            break;
        gpus[count].number = number;
        gpus[count].state = states[number];
    }
}

static cudaError_t fail(cudaError_t error)
{
    return last_error = error;
}

static cudaError_t open_gpu(struct gpu *gpu)
{
    if (gpu->state == 'f' || gpu->state == 't')
        return fail(gpu->state == 'f' ? cudaErrorMemoryAllocation : cudaErrorDevicesUnavailable);
    current = gpu;
    FILE *const log =
        !atomic_exchange(&gpu->open, true) && getenv("STAND_IN_LOG") ? fopen(getenv("STAND_IN_LOG"), "a") : NULL;
    if (log != NULL) {
        fprintf(log, "%d\n", gpu->number);
        fclose(log);
    }
    return cudaSuccess;
}

/* As in CUDA, a thread that has no context opens GPU 0. */
static cudaError_t use_context(void)
{
    return count > 0 ? open_gpu(current != NULL ? current : gpus) : fail(cudaErrorNoDevice);
}

static void log_queues(void)
{
    const char *const path = getenv("STAND_IN_QUEUES"), *const queues = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    FILE *const log = path != NULL ? fopen(path, "a") : NULL;
    if (log != NULL) {
        fprintf(log, "%s\n", queues != NULL ? queues : "8");
        fclose(log);
    }
}

/* ---- The driver ---- */

int cuInit(unsigned flags)
{
    log_queues();
    return 0;
}
int cuDeviceGetCount(int *found)
{
    *found = count;
    return 0;
}
int cuDeviceGetUuid_v2(unsigned char *uuid, int gpu)
{
    memset(uuid, 1 + gpus[gpu].number, UUID_BYTES);
    return 0;
}
int cuDevicePrimaryCtxGetState(int gpu, unsigned *flags, int *active)
{
    *flags = 0;
    *active = gpus[gpu].open;
    return 0;
}
int cuCtxGetCurrent(void **context)
{
    *context = current;
    return 0;
}
int cuCtxSetCurrent(void *context)
{
    current = context;
    return 0;
}

/* ---- Devices and errors ---- */

cudaError_t cudaGetDeviceCount(int *found)
{
    log_queues();
    *found = count;
    return cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu)
{
    return gpu >= 0 && gpu < count ? open_gpu(&gpus[gpu]) : fail(cudaErrorInvalidDevice);
}
cudaError_t cudaGetDevice(int *gpu)
{
    *gpu = current != NULL ? (int)(current - gpus) : 0;
    return cudaSuccess;
}
cudaError_t cudaDeviceReset(void)
{
    (current != NULL ? current : gpus)->open = false;
    return cudaSuccess;
}
cudaError_t cudaDeviceCanAccessPeer(int *can, int gpu, int peer)
{
    *can = 0;
    return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int gpu)
{
    *value = attribute == cudaDevAttrMultiProcessorCount;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int gpu)
{
    if (gpu < 0 || gpu >= count)
        return fail(cudaErrorInvalidDevice);
    *properties =
        (struct cudaDeviceProp){.totalGlobalMem = TOTAL, .major = 9, .multiProcessorCount = 1, .concurrentKernels = 1};
    snprintf(properties->name, sizeof properties->name, "stand-in %d", gpus[gpu].number);
    return cudaSuccess;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}
cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

/* ---- Memory ---- */

cudaError_t cudaMemGetInfo(size_t *left, size_t *total)
{
    const cudaError_t error = use_context();
    *left = current != NULL && current->state == 'l' ? LITTLE : TOTAL;
    *total = TOTAL;
    return error;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    const cudaError_t error = use_context();
    *memory = error == cudaSuccess ? calloc(bytes, 1) : NULL;
    return error;
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    return cudaMalloc(memory, bytes);
}
cudaError_t cudaFree(void *memory)
{
    free(memory);
    return use_context();
}
cudaError_t cudaFreeHost(void *memory)
{
    return cudaFree(memory);
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    memmove(to, from, bytes);
    return use_context();
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return cudaMemcpy(to, from, bytes, kind);
}
cudaError_t cudaMemcpyPeer(void *to, int gpu, const void *from, int peer, size_t bytes)
{
    return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}
cudaError_t cudaMemcpyPeerAsync(void *to, int gpu, const void *from, int peer, size_t bytes, cudaStream_t stream)
{
    return cudaMemcpyPeer(to, gpu, from, peer, bytes);
}
cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    memset(to, value, bytes);
    return use_context();
}

/* ---- Streams, events and kernels, which are done as soon as they are given ---- */

#define NEEDS_ONLY_A_CONTEXT(name, ...)                                                                                \
    cudaError_t name(__VA_ARGS__)                                                                                      \
    {                                                                                                                  \
        return use_context();                                                                                          \
    }

NEEDS_ONLY_A_CONTEXT(cudaHostRegister, void *memory, size_t bytes, unsigned flags)
NEEDS_ONLY_A_CONTEXT(cudaHostUnregister, void *memory)
NEEDS_ONLY_A_CONTEXT(cudaDeviceSynchronize, void)
NEEDS_ONLY_A_CONTEXT(cudaStreamDestroy, cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(cudaStreamQuery, cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(cudaStreamSynchronize, cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(cudaEventDestroy, cudaEvent_t event)
NEEDS_ONLY_A_CONTEXT(cudaEventQuery, cudaEvent_t event)
NEEDS_ONLY_A_CONTEXT(cudaEventRecord, cudaEvent_t event, cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(cudaEventSynchronize, cudaEvent_t event)
NEEDS_ONLY_A_CONTEXT(cudaFuncSetAttribute, const void *kernel, enum cudaFuncAttribute attribute, int value)
NEEDS_ONLY_A_CONTEXT(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                     cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(__cudaLaunchKernel, void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                     cudaStream_t stream)
NEEDS_ONLY_A_CONTEXT(__cudaGetKernel, void **kernel, const void *function)
NEEDS_ONLY_A_CONTEXT(__cudaPushCallConfiguration, dim3 grid, dim3 block, size_t shared, void *stream)
NEEDS_ONLY_A_CONTEXT(__cudaPopCallConfiguration, dim3 *grid, dim3 *block, size_t *shared, void *stream)

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    *stream = (cudaStream_t)gpus;
    return use_context();
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = (cudaEvent_t)gpus;
    return use_context();
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return fail(cudaErrorNotSupported);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    *attributes = (struct cudaFuncAttributes){0};
    return use_context() == cudaSuccess && current->state == 'a' ? fail(cudaErrorNoKernelImageForDevice) : last_error;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads,
                                                                   size_t shared, unsigned flags)
{
    *blocks = 1;
    return use_context();
}
