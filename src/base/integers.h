/* Small arithmetic, for C and for CUDA. */
#ifndef STARCG_BASE_INTEGERS_H
#define STARCG_BASE_INTEGERS_H

#include <stdint.h>

#ifdef __CUDACC__
#define SHARED_FUNCTION static inline __host__ __device__
#else
#define SHARED_FUNCTION static inline
#endif

SHARED_FUNCTION int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

SHARED_FUNCTION int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

SHARED_FUNCTION int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* The least h with 2^h >= count. */
SHARED_FUNCTION int32_t log2_up(int64_t count)
{
    int32_t height = 0;
    while (((int64_t)1 << height) < count)
        height++;
    return height;
}

#endif
