/* The element type of a CPU kernel. Each kernel is compiled once for every KERNEL_TYPE (s, d, c, z) and KERNEL_LEVEL.
 * cuda/scalar.cuh rounds in exactly the same places. */
#ifndef STARCG_CPU_SCALAR_H
#define STARCG_CPU_SCALAR_H

#include <math.h>

#include "kernel/calls.h"

#define JOIN(a, b) a##b
#define EXPAND_JOIN(a, b) JOIN(a, b)
#define KERNEL_NAME(name, level, type) cpu_##name##_##level##_##type
#define EXPAND_KERNEL_NAME(name, level, type) KERNEL_NAME(name, level, type)
#define KERNEL(name) EXPAND_KERNEL_NAME(name, KERNEL_LEVEL, KERNEL_TYPE)

#define TYPE_CODE_s 0
#define TYPE_CODE_d 1
#define TYPE_CODE_c 2
#define TYPE_CODE_z 3
#define IS_DOUBLE (EXPAND_JOIN(TYPE_CODE_, KERNEL_TYPE) & 1)
#define IS_COMPLEX (EXPAND_JOIN(TYPE_CODE_, KERNEL_TYPE) >> 1)

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#if IS_DOUBLE
typedef double real;
#define real_fma fma
#else
typedef float real;
#define real_fma fmaf
#endif

/* Kernels see vectors as arrays of reals, PARTS to an element, which compilers vectorise best. */
enum { PARTS = 1 + IS_COMPLEX };

/* Re(conj(a) b) in double. */
ALWAYS_INLINE double real_product(const real *a, const real *b)
{
#if IS_COMPLEX
    return fma((double)a[0], (double)b[0], (double)a[1] * (double)b[1]);
#else
    return (double)a[0] * (double)b[0];
#endif
}

/* Im(conj(a) b) in double. */
ALWAYS_INLINE double imaginary_product(const real *a, const real *b)
{
#if IS_COMPLEX
    return fma((double)a[0], (double)b[1], -((double)a[1] * (double)b[0]));
#else
    (void)a, (void)b;
    return 0;
#endif
}

/* The start of a column's elements from `row` on. */
ALWAYS_INLINE int64_t reals_before(struct shape shape, int32_t column, int64_t row)
{
    return (column * shape.rows + row) * PARTS;
}

#endif
