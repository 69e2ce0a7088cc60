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

/* Stands before a loop whose iterations do not depend on each other. Unlike `omp simd`, it lets structs stay in
 * registers. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Stands before a short loop of a fixed length. On x86 without FMA, each multiply-add is a library call that spills the
 * registers, so unrolling gains little there, and takes several times as long to compile. */
#if defined(__x86_64__) && !defined(__FMA__)
#define UNROLLED
#elif defined(__clang__)
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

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

typedef struct {
    real part[PARTS];
} element;

ALWAYS_INLINE element element_of(starcg_scalar value)
{
    element made = {{(real)value.re}};
    made.part[PARTS - 1] = (real)(IS_COMPLEX ? value.im : value.re);
    return made;
}

ALWAYS_INLINE element element_at(const void *vector, int64_t i)
{
    element found;
    for (int32_t part = 0; part < PARTS; part++)
        found.part[part] = ((const real *)vector)[i * PARTS + part];
    return found;
}

ALWAYS_INLINE void set_element(void *vector, int64_t i, element value)
{
    for (int32_t part = 0; part < PARTS; part++)
        ((real *)vector)[i * PARTS + part] = value.part[part];
}

ALWAYS_INLINE element times(real a, element x)
{
    for (int32_t part = 0; part < PARTS; part++)
        x.part[part] *= a;
    return x;
}

/* sum + a x: first Re(a) x, then i Im(a) x. */
ALWAYS_INLINE element multiply_add(element a, element x, element sum)
{
    for (int32_t part = 0; part < PARTS; part++)
        sum.part[part] = real_fma(a.part[0], x.part[part], sum.part[part]);
#if IS_COMPLEX
    sum.part[0] = real_fma(a.part[1], -x.part[1], sum.part[0]);
    sum.part[1] = real_fma(a.part[1], x.part[0], sum.part[1]);
#endif
    return sum;
}

/* The same, with a taken as real unless it `is_complex`. */
ALWAYS_INLINE element add_multiple(element a, bool is_complex, element x, element sum)
{
    if (is_complex)
        return multiply_add(a, x, sum);
    for (int32_t part = 0; part < PARTS; part++)
        sum.part[part] = real_fma(a.part[0], x.part[part], sum.part[part]);
    return sum;
}

ALWAYS_INLINE element product(element a, element x)
{
    return multiply_add(a, x, (element){{0}});
}

/* alpha u + beta v[at]. */
ALWAYS_INLINE element combine(const struct linear *factors, element u, const void *v, int64_t at)
{
    const element scaled = product(element_of(factors->alpha), u);
    return is_zero(factors->beta) ? scaled : multiply_add(element_of(factors->beta), element_at(v, at), scaled);
}

/* Folds 32 lanes by halves; the sum ends in the first. */
ALWAYS_INLINE element fold_lanes(real *lanes)
{
#pragma GCC unroll 5
    for (int32_t level = 1; level <= 5; level++)
        for (int32_t i = 0; i < (LANES >> level) * PARTS; i++)
            lanes[i] += lanes[i + (LANES >> level) * PARTS];
    return element_at(lanes, 0);
}

/* The start of a column's elements from `row` on. */
ALWAYS_INLINE int64_t reals_before(struct shape shape, int32_t column, int64_t row)
{
    return (column * shape.rows + row) * PARTS;
}

#endif
