/* Incomplete Cholesky from cuSPARSE: its own factorisation, and two of its triangular solves. */
#ifndef STARCG_BENCH_VENDOR_IC_H
#define STARCG_BENCH_VENDOR_IC_H

#include "bench/cuda_tools.h"

struct vendor_ic {
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t triangles[2]; /* each in rows of its own, so that neither is solved transposed */
    cusparseDnVecDescr_t vectors[3];
    cusparseSpSVDescr_t analyses[2];
};

struct vendor_ic vendor_ic_create(cusparseHandle_t sparse, const struct csr *a, double *r, double *z);

/* z = (L L')^-1 r. */
void vendor_ic_apply(const struct vendor_ic *ic);

#endif
