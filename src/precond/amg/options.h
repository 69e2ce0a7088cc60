/* The options of algebraic multigrid, as rows of the solver's table of options. */
#ifndef STARCG_PRECOND_AMG_OPTIONS_H
#define STARCG_PRECOND_AMG_OPTIONS_H

#include <stdint.h>

/* These follow the order of the words in the table. Only auto takes the last coarsening. */
enum amg_coarsening {
    COARSENING_AUTO,
    COARSENING_SMOOTHED,
    COARSENING_PLAIN,
    COARSENING_CLASSICAL,
    COARSENING_VERTICES
};
enum amg_smoother { SMOOTHER_AUTO, SMOOTHER_CHEBYSHEV, SMOOTHER_JACOBI };
enum amg_cycle { CYCLE_AUTO, CYCLE_V, CYCLE_W };
enum amg_precision { AMG_PRECISION_AUTO, AMG_PRECISION_SINGLE, AMG_PRECISION_DOUBLE };

/* For auto, a count or a real is negative, and a choice is 0. */
struct amg_options {
    int32_t coarsening, smoother, cycle, precision;
    double threshold;
    int64_t degree, coarse_size;
};

#define AMG_DEFAULTS                                                                                                   \
    {                                                                                                                  \
        .threshold = -1, .degree = -1, .coarse_size = -1                                                               \
    }

/* X(name, values, COUNT or REAL or CHOICE, field, least count, greatest count, help) */
#define AMG_OPTIONS(X)                                                                                                 \
    X("amg-coarsening", "auto|smoothed|plain|classical", CHOICE, coarsening, 0, 0,                                     \
      "for amg: smoothed or plain aggregation, or PMIS with extended interpolation (auto)")                            \
    X("amg-threshold", "auto|X", REAL, threshold, 0, 0,                                                                \
      "for amg: a connection is strong from X times its row's strongest, up to 1 (auto)")                              \
    X("amg-smoother", "auto|chebyshev|jacobi", CHOICE, smoother, 0, 0, "for amg: the smoother (auto: chebyshev)")      \
    X("amg-degree", "auto|N", COUNT, degree, 1, 8, "for amg: the sweeps before and after a coarse correction (auto)")  \
    X("amg-cycle", "auto|v|w", CHOICE, cycle, 0, 0, "for amg: visit coarse levels once or twice (auto: some twice)")   \
    X("amg-coarse-size", "auto|N", COUNT, coarse_size, 1, 2048,                                                        \
      "for amg: solve a level of up to N rows directly (auto: 256)")                                                   \
    X("amg-precision", "auto|single|double", CHOICE, precision, 0, 0,                                                  \
      "for amg: the precision of its levels (auto: single, unless the diagonal spans over 1e8)")

#endif
