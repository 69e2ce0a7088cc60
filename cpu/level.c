#include "cpu/level.h"

#include <stdatomic.h>

static _Atomic enum simd_level chosen = SIMD_LEVELS;

const char *simd_level_name(enum simd_level level)
{
    static const char *const names[SIMD_LEVELS] = {"portable", "avx2", "avx512"};
    return names[level];
}

bool simd_level_available(enum simd_level level)
{
#ifdef HAVE_X86_KERNELS
    if (level == SIMD_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma");
    if (level == SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return level == SIMD_PORTABLE;
}

enum simd_level simd_level(void)
{
    enum simd_level level = atomic_load_explicit(&chosen, memory_order_relaxed);
    while (level == SIMD_LEVELS || !simd_level_available(level))
        level--;
    return level;
}

void simd_level_choose(enum simd_level level)
{
    atomic_store_explicit(&chosen, level, memory_order_relaxed);
}
