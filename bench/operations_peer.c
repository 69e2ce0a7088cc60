/* Times NVIDIA's libraries on the work of operations.c. */
#include <cublas_v2.h>
#include <math.h>

#include "bench/cuda_tools.h"
#include "bench/vendor_steps.h"
#include "bench/workloads.h"

static const double one = 1, zero = 0;

struct operands {
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    double *in, *other, *out;
    void *buffer;
    size_t buffer_bytes;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t b, c;
    cusparseSpMMAlg_t algorithm;
    const double *beta;
};

static double *sample(int64_t count)
{
    double *const host = sample_vector(count), *const device = device_array(host, count, sizeof *host);
    free(host);
    return device;
}

static void wait_for_gpu(void)
{
    CHECK(cudaDeviceSynchronize());
}

static void report(const char *name, double seconds, const double *out, int64_t count)
{
    double *const host = host_array(count, sizeof *host);
    CHECK(cudaMemcpy(host, out, (size_t)count * sizeof *host, cudaMemcpyDeviceToHost));
    print_result(name, seconds, 0, checksum(host, count));
    free(host);
}

static void call_dot(void *context, int32_t index)
{
    const struct operands *const o = context;
    CHECK(cublasDdot(o->blas, VECTOR_LENGTH, o->in, 1, o->other, 1, o->out + index));
}

static void call_sum(void *context, int32_t index)
{
    struct operands *const o = context;
    CHECK(vendor_sum(o->buffer, &o->buffer_bytes, o->in, o->out + index, VECTOR_LENGTH));
}

static void time_reductions(struct operands o)
{
    o.in = sample(VECTOR_LENGTH);
    o.other = sample(VECTOR_LENGTH);
    o.out = sample(ROUND_CALLS);
    report("dot", time_calls(call_dot, wait_for_gpu, &o), o.out, 1);
    call_sum(&o, 0);
    o.buffer = device_array(NULL, (int64_t)o.buffer_bytes, 1);
    report("sum", time_calls(call_sum, wait_for_gpu, &o), o.out, 1);
}

#define SPMV_ARGUMENTS(o)                                                                                              \
    (o)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (o)->matrix, (o)->x, &zero, (o)->y, CUDA_R_64F,               \
        CUSPARSE_SPMV_ALG_DEFAULT

static void call_spmv(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(cusparseSpMV(SPMV_ARGUMENTS(o), o->buffer));
}

static void time_csr(struct operands o)
{
    starcg_matrix *matrix = NULL;
    CHECK(starcg_matrix_read(ELL_MATRIX, NULL, &matrix));
    const struct csr *const a = &matrix->csr;
    o.matrix = upload_csr(a);
    o.out = sample(a->rows);
    CHECK(cusparseCreateDnVec(&o.x, a->rows, sample(a->rows), CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&o.y, a->rows, o.out, CUDA_R_64F));
    CHECK(cusparseSpMV_bufferSize(SPMV_ARGUMENTS(&o), &o.buffer_bytes));
    o.buffer = device_array(NULL, (int64_t)o.buffer_bytes, 1);
    CHECK(cusparseSpMV_preprocess(SPMV_ARGUMENTS(&o), o.buffer));
    report("ell_spmv", time_calls(call_spmv, wait_for_gpu, &o), o.out, a->rows);
    starcg_matrix_free(matrix);
}

#define SPMM_ARGUMENTS(o)                                                                                              \
    (o)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (o)->matrix, (o)->b,        \
        (o)->beta, (o)->c, CUDA_R_64F, (o)->algorithm

static void call_spmm(void *context, int32_t index)
{
    const struct operands *const o = context;
    (void)index;
    CHECK(cusparseSpMM(SPMM_ARGUMENTS(o), o->buffer));
}

/* The fastest of the three algorithms for CSR. Each starts from the same `out`, so that the answers compare. */
static void time_spmm(const char *name, struct operands o, const struct csr *a)
{
    static const cusparseSpMMAlg_t algorithms[] = {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2,
                                                   CUSPARSE_SPMM_CSR_ALG3};
    const double *const start = sample(a->rows * GRIDS);
    double best = INFINITY;
    o.matrix = upload_csr(a);
    CHECK(cusparseCreateDnMat(&o.b, a->cols, GRIDS, a->cols, o.in, CUDA_R_64F, CUSPARSE_ORDER_COL));
    CHECK(cusparseCreateDnMat(&o.c, a->rows, GRIDS, a->rows, o.out, CUDA_R_64F, CUSPARSE_ORDER_COL));
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        o.algorithm = algorithms[i];
        CHECK(cusparseSpMM_bufferSize(SPMM_ARGUMENTS(&o), &o.buffer_bytes));
        o.buffer = device_array(NULL, (int64_t)o.buffer_bytes, 1);
        CHECK(cusparseSpMM_preprocess(SPMM_ARGUMENTS(&o), o.buffer));
        CHECK(cudaMemcpy(o.out, start, (size_t)a->rows * GRIDS * sizeof *start, cudaMemcpyDeviceToDevice));
        best = fmin(best, time_calls(call_spmm, wait_for_gpu, &o));
    }
    report(name, best, o.out, a->rows * GRIDS);
}

/* The volumes as a matrix from grid points to coefficients, or as its transpose. The first pass counts. */
static struct csr projector_matrix(const starcg_volume *volumes, bool transposed)
{
    struct csr a;
    CHECK(csr_create(transposed ? GRID_POINTS : COEFFICIENTS, transposed ? COEFFICIENTS : GRID_POINTS, 1, &a));
    int64_t *const filled = host_array(a.rows, sizeof *filled);
    for (int32_t pass = 0; pass < 2; pass++) {
        for (const starcg_volume *volume = volumes; volume < volumes + ATOMS; volume++) {
            const double *value = volume->values;
            for (const starcg_run *run = volume->runs; run < volume->runs + volume->run_count; run++)
                for (int64_t i = 0; i < run->length * FUNCTIONS; i++, value++) {
                    const int64_t point = run->start + i / FUNCTIONS, m = volume->first_coefficient + i % FUNCTIONS,
                                  row = transposed ? point : m;
                    if (pass == 0) {
                        a.starts[row + 1]++;
                        continue;
                    }
                    a.columns[a.starts[row] + filled[row]] = (int32_t)(transposed ? m : point);
                    a.values[a.starts[row] + filled[row]++] = *value;
                }
        }
        CHECK(pass == 0 && csr_allocate_entries(&a));
    }
    free(filled);
    return a;
}

static void time_localised(struct operands o)
{
    const starcg_volume *const volumes = sample_volumes();
    double *const grids = sample((int64_t)GRIDS * GRID_POINTS), *const coefficients =
                                                                    sample((int64_t)GRIDS * COEFFICIENTS);
    for (int32_t adding = 0; adding < 2; adding++) {
        struct csr a = projector_matrix(volumes, adding);
        o.in = adding ? coefficients : grids;
        o.out = adding ? grids : coefficients;
        o.beta = adding ? &one : &zero;
        time_spmm(adding ? "add" : "integrate", o, &a);
        csr_free(&a);
    }
}

int main(void)
{
    struct operands o = {0};
    CHECK(cublasCreate(&o.blas));
    CHECK(cublasSetPointerMode(o.blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cusparseCreate(&o.sparse));
    print_result("copy", 1, copy_bandwidth(), 0);
    time_reductions(o);
    time_csr(o);
    time_localised(o);
    return 0;
}
