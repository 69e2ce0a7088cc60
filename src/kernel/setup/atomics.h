/* Relaxed atomic access to plain arrays, for the passes whose items meet in memory. */
#ifndef STARCG_KERNEL_SETUP_ATOMICS_H
#define STARCG_KERNEL_SETUP_ATOMICS_H

#include "kernel/kernel.h"

/* On a GPU, a cached load may miss what other multiprocessors have written during the same pass. In return, a place
 * that all items read is no bottleneck. */
#ifdef __CUDA_ARCH__
#define LOAD_CACHED(place) __ldca(place)
#define LOAD_SHARED(type, place) (*(const volatile type *)(place))
#define STORE_SHARED(type, place, value) (*(volatile type *)(place) = (value))
#else
#define LOAD_CACHED(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define LOAD_SHARED(type, place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define STORE_SHARED(type, place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#endif

// NOLINTBEGIN(readability-non-const-parameter): the check does not see what the built-in functions write

SHARED_FUNCTION double load_cached(const double *place)
{
#ifdef __CUDA_ARCH__
    return __ldca(place);
#else
    double value = 0;
    __atomic_load(place, &value, __ATOMIC_RELAXED);
    return value;
#endif
}

/* Gives what the place held before. */
SHARED_FUNCTION int32_t replace_zero(int32_t *place, int32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(place, 0, value);
#else
    int32_t held = 0;
    __atomic_compare_exchange_n(place, &held, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return held;
#endif
}

/* For a place that is never negative, so that its bits are ordered as its values are. */
SHARED_FUNCTION void raise_shared(double *place, double value)
{
#ifdef __CUDA_ARCH__
    if (value > load_cached(place) && value > LOAD_SHARED(double, place))
        atomicMax((long long *)place, __double_as_longlong(value));
#else
    double seen = load_cached(place);
    while (value > seen && !__atomic_compare_exchange(place, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

// NOLINTEND(readability-non-const-parameter)

#endif
