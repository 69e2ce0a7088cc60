/* Which of the CPU kernels' instruction sets is in use. */
#ifndef STARCG_CPU_LEVEL_H
#define STARCG_CPU_LEVEL_H

#include <stdbool.h>

enum simd_level { SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512, SIMD_LEVELS };

const char *simd_level_name(enum simd_level level);

bool simd_level_available(enum simd_level level);

/* The level that was last chosen, else the best that this CPU has. */
enum simd_level simd_level(void);

/* Takes effect in the whole process. Every level gives the same bits, so running kernels are not disturbed. */
void simd_level_choose(enum simd_level level);

#endif
