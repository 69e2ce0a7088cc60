#include "cuda/launch.cuh"

template <typename T> constexpr int per_thread = sizeof(T) > 8 ? 4 : 8;

/* An element of a batch of 3-D arrays. */
struct place {
    int64_t k;
    uint32_t at[3];
};

static __host__ __device__ __forceinline__ place place_of(int64_t index, const int32_t *shape)
{
    place found;
#pragma unroll
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t quotient = index >> 32 == 0 ? (uint32_t)index / (uint32_t)shape[axis] : index / shape[axis];
        found.at[axis] = (uint32_t)(index - quotient * shape[axis]);
        index = quotient;
    }
    found.k = index;
    return found;
}

/* Adds with carries, which is much cheaper than dividing again. */
DEVICE_FUNCTION void advance(place &here, const place &step, const int32_t *shape)
{
    uint32_t carry = 0;
#pragma unroll
    for (int axis = 2; axis >= 0; axis--) {
        here.at[axis] += step.at[axis] + carry;
        carry = here.at[axis] >= (uint32_t)shape[axis];
        here.at[axis] -= carry ? shape[axis] : 0;
    }
    here.k += step.k + carry;
}

/* The element's index in the other array, after moving by sign * start; -1 if it lies outside. */
DEVICE_FUNCTION int64_t index_in(const place &here, const int32_t *shape, const int32_t *start, int sign)
{
    int64_t index = here.k;
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t at = here.at[axis] + (uint32_t)(sign * start[axis]);
        inside = inside && (sign > 0 || at < (uint32_t)shape[axis]);
        index = index * (uint32_t)shape[axis] + at;
    }
    return inside ? index : -1;
}

/* Threads walk the outer array when it is written whole, and otherwise the inner one. */
template <typename T, paste_mode MODE> static __global__ void paste_kernel(const paste_call call, const place step)
{
    constexpr int COUNT = per_thread<T>;
    const int32_t *const walked = MODE == PASTE_ZERO ? call.box.outer : call.box.inner;
    const int32_t *const other = MODE == PASTE_ZERO ? call.box.inner : call.box.outer;
    const int64_t first = (int64_t)blockIdx.x * THREADS * COUNT + threadIdx.x;
    place here = place_of(first, walked);
    T values[COUNT];
    int64_t targets[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++, advance(here, step, walked)) {
        const int64_t own = first + i * THREADS,
                      far = index_in(here, other, call.box.start, MODE == PASTE_ZERO ? -1 : 1);
        const int64_t source = MODE == PASTE_KEEP ? own : far;
        values[i] = own < call.shape.rows && source >= 0 ? ((const T *)call.from)[source] : T();
        targets[i] = MODE == PASTE_KEEP ? far : own;
    }
    const bool copies = MODE != PASTE_CUT || (call.phase.re == 1 && call.phase.im == 0);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (first + i * THREADS < call.shape.rows)
            ((T *)call.to)[targets[i]] = copies ? values[i] : multiply_add(scalar_as<T>(call.phase), values[i], T());
}

void cuda_paste(const paste_call *call, gpu_stream stream)
{
    const paste_mode mode = call->box.mode;
    const place step = place_of(THREADS, mode == PASTE_ZERO ? call->box.outer : call->box.inner);
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        launch(mode == PASTE_KEEP   ? paste_kernel<T, PASTE_KEEP>
               : mode == PASTE_ZERO ? paste_kernel<T, PASTE_ZERO>
                                    : paste_kernel<T, PASTE_CUT>,
               grid_over(call->shape.rows, THREADS * per_thread<T>, 1), THREADS, stream, *call, step);
    });
}
