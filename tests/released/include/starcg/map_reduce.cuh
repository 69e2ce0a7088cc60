/* The CUDA half of starcg/map_reduce.h, which includes it. A thread block reduces a subtree of chunks; further launches
 * reduce those results 2048 at a time. How large the subtrees are depends on the GPU, and the tree does not. */
#ifndef STARCG_MAP_REDUCE_CUH
#define STARCG_MAP_REDUCE_CUH

#define STARCG_CUDA_REDUCER(function, element_type, value_type, identity_value, map_function, combine_function,        \
                            store_function)                                                                            \
    namespace                                                                                                          \
    {                                                                                                                  \
    struct function##_rules {                                                                                          \
        typedef element_type element_t;                                                                                \
        typedef value_type value_t;                                                                                    \
        static __device__ value_t neutral()                                                                            \
        {                                                                                                              \
            return identity_value;                                                                                     \
        }                                                                                                              \
        static __device__ value_t mapped(element_t x, element_t y, const double *p)                                    \
        {                                                                                                              \
            return map_function(x, y, p);                                                                              \
        }                                                                                                              \
        static __device__ value_t combined(value_t a, value_t b)                                                       \
        {                                                                                                              \
            return combine_function(a, b);                                                                             \
        }                                                                                                              \
        static __device__ void stored(value_t a, const starcg_reduce_job *job, int64_t v)                              \
        {                                                                                                              \
            store_function(a, job, v);                                                                                 \
        }                                                                                                              \
    };                                                                                                                 \
    }                                                                                                                  \
    static void function(const starcg_reduce_job *job, void *stream)                                                   \
    {                                                                                                                  \
        starcg_detail::reduce<function##_rules>(*job, (cudaStream_t)stream);                                           \
    }

namespace starcg_detail
{

constexpr int LANES = STARCG_REDUCE_LANES, WARPS = 8, THREADS = LANES * WARPS, PER_LANE = STARCG_REDUCE_CHUNK / LANES;

template <typename V> __device__ __forceinline__ V from_lane_above(V value, int distance)
{
    int words[(sizeof(V) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int &word : words)
        word = __shfl_down_sync(~0U, word, distance);
    memcpy(&value, words, sizeof value);
    return value;
}

/* The tree over COUNT leaves from `first` on. */
template <typename R, int COUNT, typename F> __device__ __forceinline__ typename R::value_t tree(int first, F leaf)
{
    if constexpr (COUNT == 1)
        return leaf(first);
    else
        return R::combined(tree<R, COUNT / 2>(first, leaf), tree<R, COUNT / 2>(first + COUNT / 2, leaf));
}

/* Combines the warps' values, each in its lane 0, and stores the node: as the result if it is the only one. */
template <typename R>
__device__ __forceinline__ void finish(typename R::value_t value, const starcg_reduce_job &job, int64_t vector,
                                       int64_t nodes, typename R::value_t *out)
{
    __shared__ typename R::value_t warps[WARPS];
    if (threadIdx.x % LANES == 0)
        warps[threadIdx.x / LANES] = value;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    value = tree<R, WARPS>(0, [&](int i) { return warps[i]; });
    if (nodes == 1)
        R::stored(value, &job, vector);
    else
        out[blockIdx.x] = value;
}

template <typename R, int CHUNKS>
__global__ void __launch_bounds__(THREADS)
    map_kernel(const starcg_reduce_job job, unsigned nodes, typename R::value_t *out)
{
    using element = typename R::element_t;
    const int64_t vector = blockIdx.x / nodes, warp = (int64_t)(blockIdx.x % nodes) * WARPS + threadIdx.x / LANES;
    const int64_t first = warp * CHUNKS * STARCG_REDUCE_CHUNK + threadIdx.x % LANES;
    const element *const x = (const element *)job.x + vector * job.stride + first;
    const element *const y = (const element *)job.y + vector * job.stride + first;
    typename R::value_t sums[CHUNKS];
#pragma unroll
    for (int c = 0; c < CHUNKS; c++)
        sums[c] = R::neutral();
    if (first + (CHUNKS * PER_LANE - 1) * LANES < job.length) {
        element xs[CHUNKS * PER_LANE], ys[CHUNKS * PER_LANE];
#pragma unroll
        for (int i = 0; i < CHUNKS * PER_LANE; i++)
            xs[i] = x[i * LANES], ys[i] = y[i * LANES];
#pragma unroll
        for (int i = 0; i < CHUNKS * PER_LANE; i++)
            sums[i / PER_LANE] = R::combined(sums[i / PER_LANE], R::mapped(xs[i], ys[i], job.parameters));
    } else {
#pragma unroll
        for (int c = 0; c < CHUNKS; c++)
#pragma unroll 1
            for (int i = c * PER_LANE; i < (c + 1) * PER_LANE && first + i * LANES < job.length; i++)
                sums[c] = R::combined(sums[c], R::mapped(x[i * LANES], y[i * LANES], job.parameters));
    }
#pragma unroll
    for (int half = LANES / 2; half > 0; half /= 2)
#pragma unroll
        for (int c = 0; c < CHUNKS; c++)
            sums[c] = R::combined(sums[c], from_lane_above(sums[c], half));
    finish<R>(tree<R, CHUNKS>(0, [&](int c) { return sums[c]; }), job, vector, nodes, out);
}

template <typename R>
__global__ void __launch_bounds__(THREADS) tree_kernel(const starcg_reduce_job job, const typename R::value_t *in,
                                                       unsigned leaves, unsigned nodes, typename R::value_t *out)
{
    const int64_t vector = blockIdx.x / nodes,
                  first = ((int64_t)(blockIdx.x % nodes) * THREADS + threadIdx.x) * PER_LANE;
    typename R::value_t value = tree<R, PER_LANE>(
        0, [&](int i) { return first + i < leaves ? in[vector * leaves + first + i] : R::neutral(); });
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2)
        value = R::combined(value, from_lane_above(value, distance));
    finish<R>(value, job, vector, nodes, out);
}

template <typename R> void reduce(const starcg_reduce_job &job, cudaStream_t stream)
{
    /* Once every multiprocessor has work for a while, a lane takes 128 bytes at a time. */
    constexpr int MOST_CHUNKS = sizeof(typename R::element_t) <= 4 ? 4 : sizeof(typename R::element_t) <= 8 ? 2 : 1;
    int device = 0, processors = 1;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
    const bool large = job.length / (MOST_CHUNKS * STARCG_REDUCE_TILE) * job.vectors >= 4 * processors;
    const int64_t tile = (large ? MOST_CHUNKS : 1) * STARCG_REDUCE_TILE;
    unsigned nodes = job.length > 0 ? (unsigned)((job.length + tile - 1) / tile) : 1;
    auto *out = (typename R::value_t *)job.scratch;
    (large ? map_kernel<R, MOST_CHUNKS>
           : map_kernel<R, 1>)<<<(unsigned)(nodes * job.vectors), THREADS, 0, stream>>>(job, nodes, out);
    while (nodes > 1) {
        const unsigned leaves = nodes;
        const auto *const in = out;
        out += leaves * job.vectors;
        nodes = (leaves + THREADS * PER_LANE - 1) / (THREADS * PER_LANE);
        tree_kernel<R><<<(unsigned)(nodes * job.vectors), THREADS, 0, stream>>>(job, in, leaves, nodes, out);
    }
}

} // namespace starcg_detail

#endif
