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
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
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

/* Threads walk either the outer array or the inner one. */
template <typename T, paste_mode MODE, bool OUTER>
static __global__ void paste_kernel(const paste_call call, int64_t count, const place step)
{
    constexpr int COUNT = per_thread<T>;
    constexpr bool writes_far = MODE == PASTE_KEEP && !OUTER;
    const int32_t *const walked = OUTER ? call.box.outer : call.box.inner, *const other =
                                                                               OUTER ? call.box.inner : call.box.outer;
    const int64_t first = (int64_t)blockIdx.x * THREADS * COUNT + threadIdx.x;
    place here = place_of(first, walked);
    T values[COUNT];
    int64_t targets[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++, advance(here, step, walked)) {
        const int64_t own = first + i * THREADS, far = index_in(here, other, call.box.start, OUTER ? -1 : 1);
        const bool written = own < count && (far >= 0 || MODE == PASTE_ZERO);
        values[i] = written && far >= 0 ? ((const T *)call.from)[writes_far ? own : far] : T();
        targets[i] = !written ? -1 : writes_far ? far : own;
    }
    const bool copies = MODE != PASTE_CUT || (call.phase.re == 1 && call.phase.im == 0);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (targets[i] >= 0)
            ((T *)call.to)[targets[i]] = copies ? values[i] : multiply_add(scalar_as<T>(call.phase), values[i], T());
}

/* Misaligned writes cost more than misaligned reads. So where the box nearly fills the outer array, a paste walks that.
 */
void cuda_paste(const paste_call *call, gpu_stream stream)
{
    const box &box = call->box;
    const int64_t all = box.count * box.outer[0] * box.outer[1] * box.outer[2];
    const bool outer = box.mode == PASTE_ZERO || (box.mode == PASTE_KEEP && call->shape.rows >= all - all / 8);
    const int64_t count = outer ? all : call->shape.rows;
    with_type(call->shape.type, [&](auto t) {
        using T = decltype(t);
        const auto keep = outer ? paste_kernel<T, PASTE_KEEP, true> : paste_kernel<T, PASTE_KEEP, false>;
        launch(box.mode == PASTE_KEEP ? keep
               : outer                ? paste_kernel<T, PASTE_ZERO, true>
                                      : paste_kernel<T, PASTE_CUT, false>,
               grid_over(count, THREADS * per_thread<T>, 1), THREADS, stream, *call, count,
               place_of(THREADS, outer ? box.outer : box.inner));
    });
}
