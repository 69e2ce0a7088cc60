/* The element types of CUDA kernels. cpu/scalar.h and cpu/simd.h round in exactly the same places. */
#ifndef STARCG_CUDA_SCALAR_CUH
#define STARCG_CUDA_SCALAR_CUH

#include "kernel/calls.h"

#define DEVICE_FUNCTION static __device__ __forceinline__

template <typename R> struct alignas(2 * sizeof(R)) complex_of {
    R re, im;
};

template <typename T> struct traits {
    using real = T;
    static constexpr int parts = 1;
};

template <typename R> struct traits<complex_of<R>> {
    using real = R;
    static constexpr int parts = 2;
};

template <typename T> using real_of = typename traits<T>::real;

/* Calls `launch` with a value of the type, whose decltype picks the kernel. */
template <typename F> static void with_type(starcg_type type, F launch)
{
    switch (type) {
    case STARCG_FLOAT: launch(float()); break;
    case STARCG_DOUBLE: launch(double()); break;
    case STARCG_COMPLEX_FLOAT: launch(complex_of<float>()); break;
    default: launch(complex_of<double>());
    }
}

template <typename T> DEVICE_FUNCTION T scalar_as(starcg_scalar value)
{
    if constexpr (traits<T>::parts == 2)
        return {(real_of<T>)value.re, (real_of<T>)value.im};
    else
        return (T)value.re;
}

template <typename T> DEVICE_FUNCTION T conjugate(T value)
{
    if constexpr (traits<T>::parts == 2)
        value.im = -value.im;
    return value;
}

template <typename R> DEVICE_FUNCTION complex_of<R> operator+(complex_of<R> a, complex_of<R> b)
{
    return {a.re + b.re, a.im + b.im};
}

template <typename R> DEVICE_FUNCTION complex_of<R> operator*(R a, complex_of<R> x)
{
    return {a * x.re, a * x.im};
}

/* sum + a x, for a real or a complex a. */
template <typename R> DEVICE_FUNCTION R multiply_add(R a, R x, R sum)
{
    return fma(a, x, sum);
}

template <typename R> DEVICE_FUNCTION complex_of<R> multiply_add(R a, complex_of<R> x, complex_of<R> sum)
{
    return {fma(a, x.re, sum.re), fma(a, x.im, sum.im)};
}

template <typename R> DEVICE_FUNCTION complex_of<R> multiply_add(complex_of<R> a, complex_of<R> x, complex_of<R> sum)
{
    return multiply_add(a.im, complex_of<R>{-x.im, x.re}, multiply_add(a.re, x, sum));
}

/* alpha u + beta v[at]. */
template <typename T> DEVICE_FUNCTION T combine(const linear &factors, T u, const void *v, int64_t at)
{
    const T product = multiply_add(scalar_as<T>(factors.alpha), u, T());
    return is_zero(factors.beta) ? product : multiply_add(scalar_as<T>(factors.beta), ((const T *)v)[at], product);
}

/* Re(conj(a) b) in double. */
template <typename R> DEVICE_FUNCTION double real_product(R a, R b)
{
    return (double)a * (double)b;
}

template <typename R> DEVICE_FUNCTION double real_product(complex_of<R> a, complex_of<R> b)
{
    return fma((double)a.re, (double)b.re, (double)a.im * (double)b.im);
}

/* Im(conj(a) b) in double. */
template <typename R> DEVICE_FUNCTION double imaginary_product(R, R)
{
    return 0;
}

template <typename R> DEVICE_FUNCTION double imaginary_product(complex_of<R> a, complex_of<R> b)
{
    return fma((double)a.re, (double)b.im, -((double)a.im * (double)b.re));
}

/* A load of what will not be needed again, which the caches drop first. */
template <typename V> DEVICE_FUNCTION V load_once(const V *from)
{
    return __ldcs(from);
}

DEVICE_FUNCTION complex_of<float> load_once(const complex_of<float> *from)
{
    const float2 value = __ldcs((const float2 *)from);
    return {value.x, value.y};
}

DEVICE_FUNCTION complex_of<double> load_once(const complex_of<double> *from)
{
    const double2 value = __ldcs((const double2 *)from);
    return {value.x, value.y};
}

/* Has the L2 cache fetch so many bytes. Each of `threads` threads calls it, with its own `place`. */
DEVICE_FUNCTION void prefetch(const void *from, int bytes, int place, int threads)
{
    constexpr int LINE = 128;
    for (int at = place * LINE; at < bytes; at += threads * LINE)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const char *)from + at));
}

/* The value of lane (own lane XOR mask). */
template <typename R> DEVICE_FUNCTION R exchange(R value, int mask)
{
    return __shfl_xor_sync(~0U, value, mask);
}

template <typename R> DEVICE_FUNCTION complex_of<R> exchange(complex_of<R> value, int mask)
{
    return {exchange(value.re, mask), exchange(value.im, mask)};
}

#endif
