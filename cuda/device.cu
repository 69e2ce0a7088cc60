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

const char *gpu_wait_for_program(void)
{
    cudaStreamSynchronize(cudaStreamLegacy);
    return gpu_take_error();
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
