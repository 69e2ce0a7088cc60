#include "cuda/launch.cuh"

template <typename T> static __global__ void pack_kernel(const pack_call call)
{
    const int64_t i = thread_index();
    if (i >= call.shape.rows)
        return;
    const int32_t row = call.indices[i];
    const T value = ((const T *)call.x)[blockIdx.y * call.x_rows + row];
    ((T *)call.out)[blockIdx.y * call.shape.rows + i] =
        call.weights ? ((const real_of<T> *)call.weights)[row] * value : value;
}

void cuda_pack(const pack_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, THREADS, call->shape.columns);
    with_type(call->shape.type, [&](auto t) { launch(pack_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
