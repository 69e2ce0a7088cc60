#include "bench/cuda_tools.h"

void *device_array(const void *source, int64_t count, size_t size)
{
    void *array = NULL;
    CHECK(cudaMalloc(&array, (size_t)count * size + 1));
    if (source != NULL)
        CHECK(cudaMemcpy(array, source, (size_t)count * size, cudaMemcpyHostToDevice));
    return array;
}

cusparseSpMatDescr_t upload_csr(const struct csr *a)
{
    const int64_t entries = a->starts[a->rows];
    int32_t *const starts = host_array(a->rows + 1, sizeof *starts);
    cusparseSpMatDescr_t matrix = NULL;
    for (int64_t row = 0; row <= a->rows; row++)
        starts[row] = (int32_t)a->starts[row];
    CHECK(cusparseCreateCsr(&matrix, a->rows, a->cols, entries, device_array(starts, a->rows + 1, sizeof *starts),
                            device_array(a->columns, entries, sizeof(int32_t)),
                            device_array(a->values, entries, sizeof(double)), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    free(starts);
    return matrix;
}

double copy_bandwidth(void)
{
    enum { BYTES = 1 << 30, COPIES = 10 };
    void *const from = device_array(NULL, BYTES, 1), *const to = device_array(NULL, BYTES, 1);
    double start = 0;
    for (int32_t copy = -1; copy < COPIES; copy++) {
        CHECK(cudaMemcpy(to, from, BYTES, cudaMemcpyDeviceToDevice));
        if (copy < 0 && cudaDeviceSynchronize() == cudaSuccess)
            start = seconds_now();
    }
    CHECK(cudaDeviceSynchronize());
    const double seconds = seconds_now() - start;
    CHECK(cudaFree(from));
    CHECK(cudaFree(to));
    return 2.0 * BYTES * COPIES / seconds;
}
