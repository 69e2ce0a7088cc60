/* What CPU and CUDA kernels have in common. The headers in this folder are C, and CUDA includes them too. */
#ifndef STARCG_KERNEL_KERNEL_H
#define STARCG_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/integers.h"
#include "starcg.h"

#ifdef __CUDACC__
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

enum {
    TYPE_COUNT = 4,
    MAX_COLUMNS = 8,    /* vectors that one kernel works on */
    MAX_BLOCKS = 4096,  /* of rows, on one rank */
    MAX_NODE_SIZE = 12, /* unknowns of a mesh node */
};

/* The vectors of a kernel call: `columns` of them, `rows` elements each, with no gaps. */
struct shape {
    int64_t rows;
    int32_t columns;
    starcg_type type;
};

SHARED_FUNCTION bool type_is_complex(starcg_type type)
{
    return type == STARCG_COMPLEX_FLOAT || type == STARCG_COMPLEX_DOUBLE;
}

SHARED_FUNCTION bool type_is_single(starcg_type type)
{
    return type == STARCG_FLOAT || type == STARCG_COMPLEX_FLOAT;
}

SHARED_FUNCTION starcg_type type_of(bool single, bool is_complex)
{
    if (is_complex)
        return single ? STARCG_COMPLEX_FLOAT : STARCG_COMPLEX_DOUBLE;
    return single ? STARCG_FLOAT : STARCG_DOUBLE;
}

/* Of a host's matrix or array whose values have so many parts. */
SHARED_FUNCTION starcg_type double_type(int32_t parts)
{
    return type_of(false, parts == 2);
}

SHARED_FUNCTION starcg_type real_type(starcg_type type)
{
    return type_of(type_is_single(type), false);
}

/* Real numbers in an element. */
SHARED_FUNCTION int32_t type_parts(starcg_type type)
{
    return type_is_complex(type) ? 2 : 1;
}

SHARED_FUNCTION size_t type_real_size(starcg_type type)
{
    return type_is_single(type) ? sizeof(float) : sizeof(double);
}

SHARED_FUNCTION size_t type_size(starcg_type type)
{
    return type_real_size(type) * (size_t)type_parts(type);
}

SHARED_FUNCTION bool is_zero(starcg_scalar value)
{
    return value.re == 0 && value.im == 0;
}

struct CUstream_st;
typedef struct CUstream_st *gpu_stream;

/* Declares the kernels that take a `struct NAME_call`: on the CPU one for each SIMD level and type, and one for CUDA,
 * which only queues work on the stream. */
#define DECLARE_KERNELS(name)                                                                                          \
    DECLARE_CPU_KERNELS(name, portable);                                                                               \
    DECLARE_CPU_KERNELS(name, avx2);                                                                                   \
    DECLARE_CPU_KERNELS(name, avx512);                                                                                 \
    C_LINKAGE void cuda_##name(const struct name##_call *call, gpu_stream stream)

#define DECLARE_CPU_KERNELS(name, level)                                                                               \
    void cpu_##name##_##level##_s(const struct name##_call *call);                                                     \
    void cpu_##name##_##level##_d(const struct name##_call *call);                                                     \
    void cpu_##name##_##level##_c(const struct name##_call *call);                                                     \
    void cpu_##name##_##level##_z(const struct name##_call *call)

#endif
