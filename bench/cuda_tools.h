/* What the GPU peers share. A peer ends at the first failure, and leaves its memory to the system. */
#ifndef STARCG_BENCH_CUDA_TOOLS_H
#define STARCG_BENCH_CUDA_TOOLS_H

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include "bench/tools.h"
#include "sparse/matrix.h"

/* Uninitialised without a source. */
void *device_array(const void *source, int64_t count, size_t size);

/* With 32-bit indices. */
cusparseSpMatDescr_t upload_csr(const struct csr *a);

/* Bytes read plus bytes written, each second. */
double copy_bandwidth(void);

#endif
