/* Relaxed atomic access to plain arrays, for the passes whose items meet in memory. */
#ifndef STARCG_KERNEL_SETUP_ATOMICS_H
#define STARCG_KERNEL_SETUP_ATOMICS_H

#include "kernel/kernel.h"

#ifdef __CUDA_ARCH__
#define LOAD_SHARED(type, place) (*(const volatile type *)(place))
#define STORE_SHARED(type, place, value) (*(volatile type *)(place) = (value))
#else
#define LOAD_SHARED(type, place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define STORE_SHARED(type, place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#endif

// NOLINTBEGIN(readability-non-const-parameter): the check does not see what the built-in functions write

SHARED_FUNCTION double load_shared_double(const double *place)
{
#ifdef __CUDA_ARCH__
    return *(const volatile double *)place;
#else
    double value = 0;
    __atomic_load(place, &value, __ATOMIC_RELAXED);
    return value;
#endif
}

/* Says whether it was zero. */
SHARED_FUNCTION bool replace_zero(int32_t *place, int32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(place, 0, value) == 0;
#else
    int32_t zero = 0;
    return __atomic_compare_exchange_n(place, &zero, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

/* For a place that is never negative, so that its bits are ordered as its values are. Most calls change nothing, and
 * on a GPU those need not get past the cache, since a stale value is only a smaller one. */
SHARED_FUNCTION void raise_shared(double *place, double value)
{
#ifdef __CUDA_ARCH__
    if (value > __ldca(place) && value > load_shared_double(place))
        atomicMax((long long *)place, __double_as_longlong(value));
#else
    double seen = load_shared_double(place);
    while (value > seen && !__atomic_compare_exchange(place, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

// NOLINTEND(readability-non-const-parameter)

#endif
