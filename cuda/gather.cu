#include "cuda/launch.cuh"

template <typename T> static __global__ void gather_kernel(const gather_call call)
{
    int64_t i = thread_index();
    const int64_t to = blockIdx.y * call.shape.rows + call.first + i;
    for (int part = 0; part < call.parts; i -= call.part_rows[part++])
        if (i < call.part_rows[part]) {
            ((T *)call.out)[to] = ((const T *)call.part[part])[(int64_t)blockIdx.y * call.part_stride[part] + i];
            return;
        }
}

void cuda_gather(const gather_call *call, gpu_stream stream)
{
    int64_t rows = 0;
    for (int part = 0; part < call->parts; part++)
        rows += call->part_rows[part];
    const dim3 grid = grid_over(rows, THREADS, call->shape.columns);
    with_type(call->shape.type, [&](auto t) { launch(gather_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
