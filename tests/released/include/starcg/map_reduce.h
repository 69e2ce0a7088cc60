/* Reductions with your own functions, inlined in the kernel on both devices:
 *
 *     STARCG_INLINE double excess(double x, double y, const double *parameters) { return x - y > parameters[0]; }
 *     STARCG_INLINE double plus(double a, double b) { return a + b; }
 *     STARCG_DEFINE_REDUCER(count_excess, double, double, 0, excess, plus);
 *
 * Compiled as C or C++, that defines `const starcg_reducer count_excess` for CPU workers; compiled by nvcc, for GPUs
 * too. Pass it to starcg_map_reduce. `combine` must be associative and commutative, with `identity` as its neutral
 * value. Values are combined in one order on every device, so the bits agree if your functions' do: turn off
 * contraction (-ffp-contract=off, -fmad=false). starcg's own reductions are made the same way. */
#ifndef STARCG_MAP_REDUCE_H
#define STARCG_MAP_REDUCE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define STARCG_INLINE static inline __host__ __device__
#else
#define STARCG_INLINE static inline
#endif

/* `element` is the type in x and y, and `value` that of the result, a plain type of at most 256 bytes. */
#define STARCG_DEFINE_REDUCER(name, element, value, identity, map, combine)                                            \
    STARCG_INLINE void name##_store(value total, const starcg_reduce_job *job, int64_t v)                              \
    {                                                                                                                  \
        value *const to = (value *)job->result + v;                                                                    \
        *to = job->accumulate ? combine(*to, total) : total;                                                           \
    }                                                                                                                  \
    STARCG_CPU_REDUCER(name##_cpu, element, value, identity, map, combine, name##_store)                               \
    STARCG_CUDA_REDUCER(name##_cuda, element, value, identity, map, combine, name##_store)                             \
    STARCG_EXTERN const struct starcg_reducer name;                                                                    \
    const struct starcg_reducer name = {sizeof(struct starcg_reducer), sizeof(element), sizeof(value), name##_cpu,     \
                                        STARCG_IF_CUDA(name##_cuda)}

/* ---- What the macro is made of. It is compiled into your program, so the structs and sizes stay as they are; the
 * other macros may change, and are not for your use. ---- */

#ifdef __cplusplus
#define STARCG_EXTERN extern "C"
#else
#define STARCG_EXTERN extern
#endif

/* A loop that is unrolled first is not vectorised. Memory is asked for early, to stay busy while a chunk is folded. */
#if defined(__GNUC__) && !defined(__CUDACC__)
#define STARCG_EACH_LANE(count) _Pragma("GCC unroll 1") for (int64_t l = 0; l < (count); l++)
#define STARCG_PREFETCH(array, offset) __builtin_prefetch((const void *)((uintptr_t)(array) + (offset) + 4096), 0, 2)
#else
#define STARCG_EACH_LANE(count) for (int64_t l = 0; l < (count); l++)
#define STARCG_PREFETCH(array, offset) (void)(array)
#endif

/* A chunk's lane l combines elements l, l + 32, ...; lanes are folded by halves; chunks are the leaves of a binary
 * tree. */
enum { STARCG_REDUCE_LANES = 32, STARCG_REDUCE_CHUNK = 256, STARCG_REDUCE_TILE = 2048 };

typedef struct starcg_reduce_job {
    const void *x, *y; /* at the first element */
    void *result;      /* at the first vector's */
    void *scratch;     /* for CUDA, if the length is over a tile: length / 1024 + 4 values for each vector */
    int64_t length, vectors, stride;
    int64_t accumulate;
    double parameters[4];
} starcg_reduce_job;

struct starcg_reducer {
    size_t size, element_size, value_size;
    void (*cpu)(const starcg_reduce_job *job);
    void (*cuda)(const starcg_reduce_job *job, void *stream); /* or NULL */
};

#define STARCG_CPU_REDUCER(function, element, value, identity, map, combine, store)                                    \
    static inline value function##_chunk(const element *x, const element *y, int64_t count, const double *parameters)  \
    {                                                                                                                  \
        value lanes[STARCG_REDUCE_LANES];                                                                              \
        STARCG_EACH_LANE(STARCG_REDUCE_LANES) lanes[l] = identity;                                                     \
        for (; count >= STARCG_REDUCE_LANES; count -= STARCG_REDUCE_LANES) {                                           \
            for (size_t line = 0; line < STARCG_REDUCE_LANES * sizeof(element); line += 64)                            \
                STARCG_PREFETCH(x, line), STARCG_PREFETCH(y, line);                                                    \
            STARCG_EACH_LANE(STARCG_REDUCE_LANES) lanes[l] = combine(lanes[l], map(x[l], y[l], parameters));           \
            x += STARCG_REDUCE_LANES, y += STARCG_REDUCE_LANES;                                                        \
        }                                                                                                              \
        STARCG_EACH_LANE(count) lanes[l] = combine(lanes[l], map(x[l], y[l], parameters));                             \
        STARCG_EACH_LANE(16) lanes[l] = combine(lanes[l], lanes[l + 16]);                                              \
        STARCG_EACH_LANE(8) lanes[l] = combine(lanes[l], lanes[l + 8]);                                                \
        STARCG_EACH_LANE(4) lanes[l] = combine(lanes[l], lanes[l + 4]);                                                \
        return combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]));                                      \
    }                                                                                                                  \
    static void function(const starcg_reduce_job *job)                                                                 \
    {                                                                                                                  \
        for (int64_t v = 0; v < job->vectors; v++) {                                                                   \
            value pending[64], total = identity;                                                                       \
            uint64_t leaves = 0;                                                                                       \
            for (int64_t i = 0, at = v * job->stride; i < job->length; i += STARCG_REDUCE_CHUNK, leaves++) {           \
                const int64_t count =                                                                                  \
                    job->length - i < STARCG_REDUCE_CHUNK ? job->length - i : (int64_t)STARCG_REDUCE_CHUNK;            \
                value node = function##_chunk((const element *)job->x + at + i, (const element *)job->y + at + i,      \
                                              count, job->parameters);                                                 \
                int32_t height = 0;                                                                                    \
                for (; leaves >> height & 1; height++)                                                                 \
                    node = combine(pending[height], node);                                                             \
                pending[height] = node;                                                                                \
            }                                                                                                          \
            for (int32_t height = 0; leaves >> height != 0; height++)                                                  \
                if (leaves >> height & 1)                                                                              \
                    total = combine(pending[height], total);                                                           \
            store(total, job, v);                                                                                      \
        }                                                                                                              \
    }

#ifdef __CUDACC__
#include <starcg/map_reduce.cuh>
#define STARCG_IF_CUDA(function) function
#else
#define STARCG_CUDA_REDUCER(function, element, value, identity, map, combine, store)
#define STARCG_IF_CUDA(function) NULL
#endif

#endif
