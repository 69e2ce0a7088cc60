/* The options of algebraic multigrid, as rows of the solver's table of options. */
#ifndef STARCG_PRECOND_AMG_OPTIONS_H
#define STARCG_PRECOND_AMG_OPTIONS_H

#include <stdint.h>

/* For auto, a count or a real is negative, and a choice is 0. */
struct amg_options {
    int64_t coarse_size;
};

#define AMG_DEFAULTS                                                                                                   \
    {                                                                                                                  \
        .coarse_size = -1                                                                                              \
    }

/* X(name, values, COUNT or REAL or CHOICE, field, least count, greatest count, help) */
#define AMG_OPTIONS(X)                                                                                                 \
    X("amg-coarse-size", "auto|N", COUNT, coarse_size, 1, 2048,                                                        \
      "for amg: solve a level of up to N rows directly (auto)")

#endif
