#include "cuda/launch.cuh"
#include "kernel/stencil.h"

template <typename T> static __global__ void stencil_kernel(const stencil_call call)
{
    using R = real_of<T>;
    if (thread_index() >= call.shape.rows)
        return;
    const uint32_t at = (uint32_t)thread_index(), length = (uint32_t)call.stencil.points[2],
                   lines = (uint32_t)call.stencil.points[1];
    const int64_t strides[3] = {((int64_t)lines + 2) * (length + 2), length + 2, 1};
    const T *const u = (const T *)call.padded + (at / length / lines + 1) * strides[0] +
                       (at / length % lines + 1) * strides[1] + at % length + 1;
    T sum = ((const R *)call.centre)[at] * u[0];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        sum = multiply_add(-(R)call.stencil.weights[axis], u[-strides[axis]] + u[strides[axis]], sum);
    ((T *)call.y)[at] = sum;
}

void cuda_stencil(const stencil_call *call, gpu_stream stream)
{
    const dim3 grid = grid_over(call->shape.rows, THREADS, 1);
    with_type(call->shape.type, [&](auto t) { launch(stencil_kernel<decltype(t)>, grid, THREADS, stream, *call); });
}
