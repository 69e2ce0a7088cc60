/* The built-in reductions, for starcg/map_reduce.h on both devices. Values are double or int64, whatever the elements;
 * parameters[0] is 1 if a floating-point result is to be stored as float. */
#ifndef STARCG_KERNEL_REDUCTIONS_H
#define STARCG_KERNEL_REDUCTIONS_H

#include <math.h>

#include "kernel/calls.h"

/* A GPU loads an aligned pair in one instruction. On the host, a caller's complex numbers may be aligned only as
 * reals. */
#ifdef __CUDACC__
#define PAIR_ALIGNMENT(real) __attribute__((aligned(2 * sizeof(real))))
#else
#define PAIR_ALIGNMENT(real)
#endif

typedef struct PAIR_ALIGNMENT(float) {
    float re, im;
} float_pair;

typedef struct PAIR_ALIGNMENT(double) {
    double re, im;
} pair;

/* ---- Results ---- */

SHARED_FUNCTION double old_real(const starcg_reduce_job *job, int64_t at)
{
    return job->parameters[0] != 0 ? ((const float *)job->result)[at] : ((const double *)job->result)[at];
}

SHARED_FUNCTION void put_real(const starcg_reduce_job *job, int64_t at, double value)
{
    if (job->parameters[0] != 0)
        ((float *)job->result)[at] = (float)value;
    else
        ((double *)job->result)[at] = value;
}

#define REAL_COMBINATION(name, expression)                                                                             \
    SHARED_FUNCTION double name(double a, double b)                                                                    \
    {                                                                                                                  \
        return expression;                                                                                             \
    }                                                                                                                  \
    SHARED_FUNCTION void store_##name(double total, const starcg_reduce_job *job, int64_t v)                           \
    {                                                                                                                  \
        put_real(job, v, job->accumulate ? name(old_real(job, v), total) : total);                                     \
    }

#define INTEGER_COMBINATION(name, expression)                                                                          \
    SHARED_FUNCTION int64_t name(int64_t a, int64_t b)                                                                 \
    {                                                                                                                  \
        return expression;                                                                                             \
    }                                                                                                                  \
    SHARED_FUNCTION void store_##name(int64_t total, const starcg_reduce_job *job, int64_t v)                          \
    {                                                                                                                  \
        ((int64_t *)job->result)[v] = job->accumulate ? name(((int64_t *)job->result)[v], total) : total;              \
    }

/* A NaN in either operand propagates. */
REAL_COMBINATION(real_sum, a + b)
REAL_COMBINATION(real_min, ((b < a) | (b != b)) ? b : a)
REAL_COMBINATION(real_max, ((b > a) | (b != b)) ? b : a)
INTEGER_COMBINATION(integer_sum, (int64_t)((uint64_t)a + (uint64_t)b))
INTEGER_COMBINATION(integer_min, b < a ? b : a)
INTEGER_COMBINATION(integer_max, b > a ? b : a)
INTEGER_COMBINATION(unsigned_max, (uint64_t)b > (uint64_t)a ? b : a)

SHARED_FUNCTION pair pair_of(double re, double im)
{
    const pair made = {re, im};
    return made;
}

SHARED_FUNCTION pair pair_sum(pair a, pair b)
{
    return pair_of(a.re + b.re, a.im + b.im);
}

SHARED_FUNCTION void store_pair_sum(pair total, const starcg_reduce_job *job, int64_t v)
{
    store_real_sum(total.re, job, 2 * v);
    store_real_sum(total.im, job, 2 * v + 1);
}

/* hypot, built from correctly rounded operations alone, so that all devices give the same bits. */
SHARED_FUNCTION double magnitude(double re, double im)
{
    const double large = real_max(fabs(re), fabs(im)), small = real_min(fabs(re), fabs(im));
    return large > 0 && large <= DBL_MAX ? large * sqrt(1 + (small / large) * (small / large)) : large;
}

/* ---- The 2-norm, without overflow or underflow (Blue, 1978) ---- */

/* Sums of squares in three ranges of magnitude. The small and the large terms are scaled before they are squared. */
typedef struct {
    double small, middle, large;
} squares;

SHARED_FUNCTION squares square_of(double x)
{
    const bool small = fabs(x)<0x1p-480, large = fabs(x)> 0x1p480;
    const double scaled = x * (small ? 0x1p600 : large ? 0x1p-600 : 1), square = scaled * scaled;
    const squares made = {small ? square : 0, (small | large) ? 0 : square, large ? square : 0};
    return made;
}

SHARED_FUNCTION squares norm(squares a, squares b)
{
    const squares sum = {a.small + b.small, a.middle + b.middle, a.large + b.large};
    return sum;
}

SHARED_FUNCTION void store_norm(squares total, const starcg_reduce_job *job, int64_t v)
{
    const squares all = job->accumulate ? norm(square_of(old_real(job, v)), total) : total;
    put_real(job, v, magnitude(sqrt(all.large) * 0x1p600, magnitude(sqrt(all.middle), sqrt(all.small) * 0x1p-600)));
}

/* ---- Maps ---- */

#define MAP(name, element, value, expression)                                                                          \
    SHARED_FUNCTION value name(element x, element y, const double *parameters)                                         \
    {                                                                                                                  \
        (void)y, (void)parameters;                                                                                     \
        return expression;                                                                                             \
    }

/* X(name, kind, element, value, identity, the map of x and y, combination) for each reduction of a type. */

#define REAL_REDUCTIONS(X, element)                                                                                    \
    X(sum_##element, REDUCE_SUM, element, double, 0, x, real_sum)                                                      \
    X(min_##element, REDUCE_MIN, element, double, INFINITY, x, real_min)                                               \
    X(max_##element, REDUCE_MAX, element, double, -INFINITY, x, real_max)                                              \
    X(magnitude_##element, REDUCE_MAGNITUDE, element, double, 0, fabs((double)x), real_max)                            \
    X(dot_##element, REDUCE_DOT, element, double, 0, (double)x *(double)y, real_sum)                                   \
    X(norm_##element, REDUCE_NORM, element, squares, square_of(0), square_of(x), norm)

#define COMPLEX_REDUCTIONS(X, element)                                                                                 \
    X(sum_##element, REDUCE_SUM, element, pair, pair_of(0, 0), pair_of(x.re, x.im), pair_sum)                          \
    X(magnitude_##element, REDUCE_MAGNITUDE, element, double, 0, magnitude(x.re, x.im), real_max)                      \
    X(dot_##element, REDUCE_DOT, element, pair, pair_of(0, 0), pair_product(x.re, x.im, y.re, y.im), pair_sum)         \
    X(conjugate_dot_##element, REDUCE_CONJUGATE_DOT, element, pair, pair_of(0, 0),                                     \
      pair_product(x.re, -x.im, y.re, y.im), pair_sum)                                                                 \
    X(norm_##element, REDUCE_NORM, element, squares, square_of(0), norm(square_of(x.re), square_of(x.im)), norm)

#define INTEGER_REDUCTIONS(X, element)                                                                                 \
    X(sum_##element, REDUCE_SUM, element, int64_t, 0, x, integer_sum)                                                  \
    X(min_##element, REDUCE_MIN, element, int64_t, INT64_MAX, x, integer_min)                                          \
    X(max_##element, REDUCE_MAX, element, int64_t, INT64_MIN, x, integer_max)                                          \
    X(magnitude_##element, REDUCE_MAGNITUDE, element, int64_t, 0, (int64_t)(x < 0 ? 0 - (uint64_t)x : (uint64_t)x),    \
      unsigned_max)

SHARED_FUNCTION pair pair_product(double a_re, double a_im, double b_re, double b_im)
{
    return pair_of(fma(a_re, b_re, -(a_im * b_im)), fma(a_re, b_im, a_im * b_re));
}

#define REDUCTIONS_s(X) REAL_REDUCTIONS(X, float)
#define REDUCTIONS_d(X) REAL_REDUCTIONS(X, double)
#define REDUCTIONS_c(X) COMPLEX_REDUCTIONS(X, float_pair)
#define REDUCTIONS_z(X) COMPLEX_REDUCTIONS(X, pair)

#endif
