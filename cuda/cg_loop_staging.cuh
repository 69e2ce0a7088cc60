/* Keeps a tile's part of the system in shared memory for the length of the cooperative CG kernel. Every function is
 * called by the whole thread block. */
#ifndef STARCG_CUDA_CG_LOOP_STAGING_CUH
#define STARCG_CUDA_CG_LOOP_STAGING_CUH

#include "cuda/slices.cuh"
#include "kernel/cg_loop.h"

/* x, r, q and the weights. Other tiles read p, so that stays where it is. */
template <typename T> static __host__ __device__ int staged_vector_bytes(int height)
{
    return (CHUNK << height) * (int)(3 * sizeof(T) + sizeof(real_of<T>));
}

template <typename V> DEVICE_FUNCTION void copy_rows(void *to, const void *from, int32_t first, int32_t end)
{
    for (int32_t row = first + threadIdx.x; row < end && to != from; row += blockDim.x)
        ((V *)to)[row] = ((const V *)from)[row];
}

/* Points the call at copies of the rows from `first` to `end`. q stays where it is if other tiles write long rows to
 * it. */
template <typename T>
DEVICE_FUNCTION void stage_vectors(cg_loop_call &call, int32_t first, int32_t end, T *memory, int rows)
{
    using R = real_of<T>;
    T *const x = memory - first, *const r = x + rows,
             *const q = call.product.layout.long_rows > 0 ? (T *)call.product.y : r + rows;
    R *const weights = (R *)(memory + 3 * rows) - first;
    copy_rows<T>(x, call.direction.x, first, end);
    copy_rows<T>(r, call.residual.r, first, end);
    if (call.residual.weights)
        copy_rows<R>(weights, call.residual.weights, first, end);
    call.direction.x = x;
    call.direction.z = call.residual.r = r;
    call.residual.q = call.product.y = q;
    call.direction.weights = call.direction.weights ? weights : nullptr;
    call.residual.weights = call.residual.weights ? weights : nullptr;
}

template <typename T>
DEVICE_FUNCTION void unstage_vectors(const cg_loop_call &staged, const cg_loop_call &call, int32_t first, int32_t end)
{
    copy_rows<T>(call.direction.x, staged.direction.x, first, end);
    copy_rows<T>(call.residual.r, staged.residual.r, first, end);
    copy_rows<T>(call.product.y, staged.product.y, first, end);
}

/* Gives the place of a copy, or the original if there is no room left. */
template <typename V> DEVICE_FUNCTION const V *stage_part(const V *part, int bytes, uint8_t *&memory, int &room)
{
    if (bytes == 0 || bytes > room)
        return part;
    copy_rows<uint4>(memory, part, 0, bytes / (int)sizeof(uint4));
    memory += bytes;
    room -= bytes;
    return (const V *)(memory - bytes);
}

/* Fills in the views of the chunks' slices. Indices are copied first, since they begin the longer chains of loads. */
template <typename T>
DEVICE_FUNCTION void stage_slices(const sell_view &matrix, int32_t first, int chunks, slice_view<T, false> *slices,
                                  uint8_t *memory, int room)
{
    const int count = chunks * CHUNK_SLICES;
    const uint8_t *indices = nullptr;
    if (threadIdx.x < count)
        slices[threadIdx.x] = view_of<T, false>(matrix, matrix.slices[first / LANES + threadIdx.x]);
    __syncthreads();
    const uint8_t *own_indices = nullptr;
    const T *own_values = nullptr;
    for (int s = 0; s < count; s++) {
        if (slices[s].header.encoding != SELL_STENCIL || s % CHUNK_SLICES == 0)
            indices = stage_part(slices[s].indices, index_bytes(slices[s].header), memory, room);
        own_indices = s == threadIdx.x ? indices : own_indices;
    }
    for (int s = 0; s < count; s++) {
        const T *const values =
            stage_part(slices[s].values, value_count(slices[s].header) * (int)sizeof(T), memory, room);
        own_values = s == threadIdx.x ? values : own_values;
    }
    __syncthreads();
    if (threadIdx.x < count) {
        slices[threadIdx.x].indices = own_indices;
        slices[threadIdx.x].values = own_values;
    }
    __syncthreads();
}

#endif
