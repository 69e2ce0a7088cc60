/* The convergence plot: residual norms against iterations. */
#ifndef STARCG_IO_PLOTS_CURVES_H
#define STARCG_IO_PLOTS_CURVES_H

#include "starcg.h"

enum { MAX_CURVES = 8 };

struct curves {
    const char *title, *subtitle;
    double tolerance; /* drawn unless it is 0 */
    int32_t count;
    struct curve {
        const double *residuals; /* one more than the iterations */
        int64_t iterations;
        double recomputed;
    } each[MAX_CURVES];
};

starcg_status write_curves(const char *path, const struct curves *curves);

#endif
