/* A SIMD register of elements, for the kernels that a compiler cannot vectorise by itself. */
#ifndef STARCG_CPU_SIMD_H
#define STARCG_CPU_SIMD_H

#include <string.h>

#include "cpu/scalar.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define VEC_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define VEC_BYTES 32
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VEC_BYTES 16
#else
#define VEC_BYTES 16
#endif

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec_words __attribute__((vector_size(VEC_BYTES)));

enum {
    VEC_REALS = VEC_BYTES / sizeof(real),
    VEC_LANES = VEC_REALS / PARTS,
    SLICE_VECS = LANES / VEC_LANES,
    SLICE_REALS = LANES * PARTS,
    VEC_WORDS = VEC_BYTES / sizeof(int32_t),
};

ALWAYS_INLINE vec vec_load(const real *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void vec_store(real *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

/* A non-temporal store, which does not first read the cache line. `to` is aligned; end with vec_stream_fence. */
ALWAYS_INLINE void vec_stream(real *to, vec v)
{
#if VEC_BYTES == 64
    _mm512_stream_ps((float *)to, (__m512)v);
#elif VEC_BYTES == 32
    _mm256_stream_ps((float *)to, (__m256)v);
#else
    vec_store(to, v);
#endif
}

ALWAYS_INLINE void vec_stream_fence(void)
{
#if VEC_BYTES > 16
    _mm_sfence();
#endif
}

/* x[first + l] in each lane l whose bit is set, else zero. The other elements need not exist. */
ALWAYS_INLINE vec vec_load_masked(const real *x, int64_t first, uint32_t bits)
{
#if VEC_BYTES > 16
    const void *const from = (const void *)((uintptr_t)x + (uintptr_t)first * PARTS * sizeof(real));
    vec_words lane_bit;
    UNROLLED
    for (int32_t w = 0; w < VEC_WORDS; w++)
        lane_bit[w] = 1 << (w * VEC_LANES / VEC_WORDS);
#if VEC_BYTES == 64
    return (vec)_mm512_maskz_loadu_ps(_mm512_test_epi32_mask(_mm512_set1_epi32((int32_t)bits), (__m512i)lane_bit),
                                      from);
#else
    return (vec)_mm256_maskload_ps(from, (__m256i)((lane_bit & (int32_t)bits) != 0));
#endif
#else
    vec v = {0};
    for (int32_t i = 0; i < VEC_REALS; i++)
        if (bits >> (i / PARTS) & 1)
            v[i] = x[first * PARTS + i];
    return v;
#endif
}

/* Blends two vectors: the first `lanes` elements come from `first`, and the others from `rest`. */
ALWAYS_INLINE vec vec_join(vec first, vec rest, int32_t lanes)
{
    vec_words lane = {0};
    UNROLLED
    for (int32_t w = 0; w < VEC_WORDS; w++)
        lane[w] = w * VEC_LANES / VEC_WORDS;
    const vec_words in_first = lane < lanes;
    return (vec)(((vec_words)first & in_first) | ((vec_words)rest & ~in_first));
}

/* Gathers the elements at the column codes. Scalar loads are as fast as gather instructions, which some microcode slows
 * badly. */
ALWAYS_INLINE vec vec_gather(const real *x, const real *ghosts, int32_t own, bool has_ghosts, const int32_t *codes)
{
    vec v = {0};
    UNROLLED
    for (int32_t i = 0; i < VEC_REALS; i++) {
        const int64_t code = codes[i / PARTS];
        const bool is_ghost = has_ghosts && code >= own;
        v[i] = (is_ghost ? ghosts : x)[(code - (is_ghost ? own : 0)) * PARTS + i % PARTS];
    }
    return v;
}

/* Gathers by 16-bit codes, which are loaded four at a time. `windows` holds each window's base address. If they
 * `adjoin`, the first serves for all; otherwise a code's high bits select one. */
ALWAYS_INLINE vec vec_gather_narrow(const uintptr_t *windows, bool adjoin, const uint16_t *codes)
{
    enum { TOGETHER = VEC_LANES < 4 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ? 1 : 4 };
    vec v = {0};
    UNROLLED
    for (int32_t i = 0; i < VEC_REALS; i++) {
        const int32_t lane = i / PARTS;
        uint64_t code = codes[lane];
        if (TOGETHER > 1) {
            memcpy(&code, codes + lane - lane % TOGETHER, TOGETHER * sizeof *codes);
            code = (uint16_t)(code >> 16 * (lane % TOGETHER));
        }
        v[i] = *(const real *)(windows[adjoin ? 0 : code >> WINDOW_BITS] +
                               (code * PARTS + (size_t)i % PARTS) * sizeof(real));
    }
    return v;
}

/* a b + c on each real, rounded once. */
ALWAYS_INLINE vec vec_fma(vec a, vec b, vec c)
{
#if VEC_BYTES == 64 && IS_DOUBLE
    return _mm512_fmadd_pd(a, b, c);
#elif VEC_BYTES == 64
    return _mm512_fmadd_ps(a, b, c);
#elif VEC_BYTES == 32 && IS_DOUBLE
    return _mm256_fmadd_pd(a, b, c);
#elif VEC_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__) && IS_DOUBLE
    return vfmaq_f64(c, a, b);
#elif defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    for (int32_t i = 0; i < VEC_REALS; i++)
        c[i] = real_fma(a[i], b[i], c[i]);
    return c;
#endif
}

/* sum + a x on each element: first Re(a) x, then i Im(a) x. */
ALWAYS_INLINE vec vec_multiply_add(vec a, vec x, vec sum)
{
#if IS_COMPLEX
    vec re, im, swapped, sign;
    UNROLLED
    for (int32_t i = 0; i < VEC_REALS; i++) {
        re[i] = a[i & ~1];
        im[i] = a[i | 1];
        swapped[i] = x[i ^ 1];
        sign[i] = i & 1 ? 1 : -1;
    }
    return vec_fma(im * sign, swapped, vec_fma(re, x, sum));
#else
    return vec_fma(a, x, sum);
#endif
}

#endif
