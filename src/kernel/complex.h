/* Complex arithmetic for scalar recurrences. It uses only operations that round alike on a CPU and on a GPU. */
#ifndef STARCG_KERNEL_COMPLEX_H
#define STARCG_KERNEL_COMPLEX_H

#include "kernel/scalars.h"

SHARED_FUNCTION starcg_scalar complex_number(double re, double im)
{
    const starcg_scalar made = {re, im};
    return made;
}

/* The complex sum that begins at a slot. */
SHARED_FUNCTION starcg_scalar complex_sum(const double *sums, int32_t slot)
{
    return complex_number(sums[slot], sums[slot + 1]);
}

SHARED_FUNCTION starcg_scalar negated(starcg_scalar a)
{
    return complex_number(-a.re, -a.im);
}

SHARED_FUNCTION starcg_scalar complex_product(starcg_scalar a, starcg_scalar b)
{
    return complex_number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* By Smith's method (1962), which forms no square that could overflow. */
SHARED_FUNCTION starcg_scalar complex_quotient(starcg_scalar a, starcg_scalar b)
{
    const bool turned = fabs(b.im) > fabs(b.re);
    const starcg_scalar n = turned ? complex_number(a.im, -a.re) : a, d = turned ? complex_number(b.im, -b.re) : b;
    const double ratio = d.im / d.re, size = d.re + ratio * d.im;
    return complex_number((n.re + ratio * n.im) / size, (n.im - ratio * n.re) / size);
}

/* |Re a| + |Im a|, which is within a factor of 1.5 of |a|. */
SHARED_FUNCTION double complex_size(starcg_scalar a)
{
    return fabs(a.re) + fabs(a.im);
}

#endif
