/* What the GPU peers need from nvcc: two steps of Jacobi CG for which cuBLAS has no good call, and CUB. */
#ifndef STARCG_BENCH_VENDOR_STEPS_H
#define STARCG_BENCH_VENDOR_STEPS_H

#include "kernel/kernel.h"

/* quotient[0] = a / b and quotient[1] = -a / b. */
C_LINKAGE void vendor_divide(const double *a, const double *b, double *quotient, gpu_stream stream);

/* z = w r, element by element. */
C_LINKAGE void vendor_scale(int32_t n, const double *w, const double *r, double *z, gpu_stream stream);

/* CUB's sum, on the default stream. Without a buffer, it only sets the bytes that one needs. */
C_LINKAGE int vendor_sum(void *buffer, size_t *bytes, const double *x, double *sum, int32_t n);

#endif
