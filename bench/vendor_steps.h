/* The two steps of Jacobi CG for which cuBLAS has no good call. All pointers are on the device. */
#ifndef STARCG_BENCH_VENDOR_STEPS_H
#define STARCG_BENCH_VENDOR_STEPS_H

#include "kernel/kernel.h"

/* quotient[0] = a / b and quotient[1] = -a / b. */
C_LINKAGE void vendor_divide(const double *a, const double *b, double *quotient, gpu_stream stream);

/* z = w r, element by element. */
C_LINKAGE void vendor_scale(int32_t n, const double *w, const double *r, double *z, gpu_stream stream);

#endif
