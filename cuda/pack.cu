#include "cuda/launch.cuh"

template <typename T> static __global__ void pack_kernel(const pack_call call)
{
    const int64_t i = thread_index();
    if (i < call.shape.rows)
        ((T *)call.out)[blockIdx.y * call.shape.rows + i] =
            ((const T *)call.x)[blockIdx.y * call.x_rows + call.indices[i]];
}

void cuda_pack(const pack_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, THREADS, call->shape.columns);
    with_type(call->shape.type, [&](auto t) { launch(pack_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
