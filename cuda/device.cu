#include "cuda/device.h"

#include <stdio.h>
#include <stdlib.h>

static __global__ void probe_kernel()
{
}

int32_t gpu_count(void)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return count;
    cudaGetLastError();
    return 0;
}

bool gpu_describe(int32_t device, char *name, size_t name_size, size_t *bytes)
{
    cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, device) != cudaSuccess) {
        cudaGetLastError();
        return false;
    }
    snprintf(name, name_size, "%s", properties.name);
    *bytes = properties.totalGlobalMem;
    return true;
}

size_t gpu_free_memory(void)
{
    size_t available = 0, total = 0;
    return cudaMemGetInfo(&available, &total) == cudaSuccess ? available : 0;
}

void gpu_choose(int32_t gpu)
{
    cudaSetDevice(gpu);
}

const char *gpu_open(int32_t gpu)
{
    if (cudaSetDevice(gpu) == cudaSuccess)
        cudaFree(nullptr);
    return gpu_take_error();
}

void gpu_close(void)
{
    cudaDeviceReset();
    cudaGetLastError();
}

static void *unless_failed(cudaError_t error, void *const &memory)
{
    if (error == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

void *gpu_allocate(size_t bytes)
{
    void *memory = nullptr;
    return unless_failed(cudaMalloc(&memory, bytes), memory);
}

void *gpu_allocate_pinned(size_t bytes)
{
    void *memory = nullptr;
    return unless_failed(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), memory);
}

void gpu_free_pinned(void *memory)
{
    cudaFreeHost(memory);
}

const char *gpu_copy(void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread);
    cudaStreamSynchronize(cudaStreamPerThread);
    return gpu_take_error();
}

void gpu_free(void *memory)
{
    cudaFree(memory);
}

const char *gpu_check_kernels(void)
{
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, probe_kernel);
    return gpu_take_error();
}

const char *gpu_take_error(void)
{
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess || error == cudaErrorNotReady ? NULL : cudaGetErrorString(error);
}

void gpu_wait(gpu_stream stream)
{
    cudaStreamSynchronize(stream);
}

struct gpu_graph {
    cudaGraphExec_t executable;
};

gpu_graph *gpu_graph_record(gpu_stream stream, void (*launches)(void *), void *context)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal) == cudaSuccess) {
        launches(context);
        const bool launched = gpu_take_error() == NULL;
        if (cudaStreamEndCapture(stream, &graph) != cudaSuccess || !launched ||
            cudaGraphInstantiateWithFlags(&executable, graph, 0) != cudaSuccess)
            executable = NULL;
    }
    if (graph != NULL)
        cudaGraphDestroy(graph);
    cudaGetLastError();
    gpu_graph *const made = executable != NULL ? (gpu_graph *)calloc(1, sizeof *made) : NULL;
    if (made != NULL)
        made->executable = executable;
    else if (executable != NULL)
        cudaGraphExecDestroy(executable);
    return made;
}

void gpu_graph_launch(gpu_graph *graph, gpu_stream stream)
{
    cudaGraphLaunch(graph->executable, stream);
}

void gpu_graph_free(gpu_graph *graph)
{
    if (graph == NULL)
        return;
    cudaGraphExecDestroy(graph->executable);
    free(graph);
}
