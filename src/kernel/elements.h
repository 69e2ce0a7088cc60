/* The elements of a vector whose type is known only at run time. */
#ifndef STARCG_KERNEL_ELEMENTS_H
#define STARCG_KERNEL_ELEMENTS_H

#include "kernel/kernel.h"

SHARED_FUNCTION starcg_scalar number_of(double re, double im)
{
    const starcg_scalar number = {re, im};
    return number;
}

SHARED_FUNCTION starcg_scalar vector_element(starcg_type type, const void *vector, int64_t i)
{
    const float *const single = (const float *)vector;
    const double *const full = (const double *)vector;
    switch (type) {
    case STARCG_FLOAT: return number_of(single[i], 0);
    case STARCG_DOUBLE: return number_of(full[i], 0);
    case STARCG_COMPLEX_FLOAT: return number_of(single[2 * i], single[2 * i + 1]);
    default: return number_of(full[2 * i], full[2 * i + 1]);
    }
}

/* The value is rounded to the type. */
SHARED_FUNCTION void set_vector_element(starcg_type type, void *vector, int64_t i, starcg_scalar value)
{
    float *const single = (float *)vector;
    double *const full = (double *)vector;
    switch (type) {
    case STARCG_FLOAT: single[i] = (float)value.re; break;
    case STARCG_DOUBLE: full[i] = value.re; break;
    case STARCG_COMPLEX_FLOAT: single[2 * i] = (float)value.re, single[2 * i + 1] = (float)value.im; break;
    default: full[2 * i] = value.re, full[2 * i + 1] = value.im;
    }
}

/* Plus or minus a power of two, in two halves, since the whole may lie outside the range of a double. */
struct factor {
    double first, second;
};

SHARED_FUNCTION starcg_scalar scaled(starcg_scalar value, struct factor factor)
{
    return number_of(value.re * factor.first * factor.second, value.im * factor.first * factor.second);
}

#endif
