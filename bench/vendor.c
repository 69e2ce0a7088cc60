/* The GPU peer: Jacobi CG from cuSPARSE and cuBLAS, with its scalars on the device and 20 iterations to a CUDA graph.
 *
 * usage: vendor MATRIX N REPEATS [ic]
 * Solves for b = ones with N and with 2N iterations, in CSR and in sliced ELL, and prints the times as JSON. With `ic`,
 * incomplete Cholesky takes the place of Jacobi. */
#include <cublas_v2.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "bench/cuda_tools.h"
#include "bench/vendor_ic.h"
#include "bench/vendor_steps.h"

enum { GRAPH_ITERATIONS = 20, SLICE = 32 };
enum { ONE, ZERO, RZ_EVEN, RZ_ODD, PQ, RR, ALPHA, MINUS_ALPHA, BETA, MINUS_BETA, SCALARS };

struct solver {
    int32_t n;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t p_vector, q_vector;
    void *buffer;
    struct vendor_ic ic; /* unless its handle is null */
    double *w, *b, *x, *r, *z, *p, *q, *scalars;
};

static cusparseSpMatDescr_t upload_sliced_ell(const struct csr *a)
{
    const int64_t slices = divide_up(a->rows, SLICE);
    int32_t *const starts = host_array(slices + 1, sizeof *starts);
    for (int64_t slice = 0; slice < slices; slice++) {
        int64_t width = 0;
        for (int64_t row = slice * SLICE; row < min64(a->rows, (slice + 1) * SLICE); row++)
            width = max64(width, a->starts[row + 1] - a->starts[row]);
        CHECK(starts[slice] + width * SLICE > INT32_MAX);
        starts[slice + 1] = (int32_t)(starts[slice] + width * SLICE);
    }
    const int64_t size = starts[slices];
    int32_t *const columns = host_array(size, sizeof *columns);
    double *const values = host_array(size, sizeof *values);
    for (int64_t i = 0; i < size; i++)
        columns[i] = -1;
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t at = a->starts[row], to = starts[row / SLICE] + row % SLICE; at < a->starts[row + 1];
             at++, to += SLICE) {
            columns[to] = a->columns[at];
            values[to] = a->values[at];
        }
    cusparseSpMatDescr_t matrix = NULL;
    CHECK(cusparseCreateSlicedEll(
        &matrix, a->rows, a->rows, a->starts[a->rows], size, SLICE, device_array(starts, slices + 1, sizeof *starts),
        device_array(columns, size, sizeof *columns), device_array(values, size, sizeof *values), CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    free(starts);
    free(columns);
    free(values);
    return matrix;
}

static struct solver create_solver(const struct csr *a)
{
    struct solver s = {.n = (int32_t)a->rows};
    const double scalars[SCALARS] = {[ONE] = 1};
    double *const host = host_array(s.n, sizeof *host);
    for (int32_t i = 0; i < s.n; i++)
        host[i] = 1 / csr_entry(a, i, i).re;
    s.w = device_array(host, s.n, sizeof *host);
    for (int32_t i = 0; i < s.n; i++)
        host[i] = 1;
    double **const vectors[] = {&s.b, &s.x, &s.r, &s.z, &s.p, &s.q};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = device_array(host, s.n, sizeof *host);
    free(host);
    s.scalars = device_array(scalars, SCALARS, sizeof *scalars);
    CHECK(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    CHECK(cublasCreate(&s.blas));
    CHECK(cublasSetStream(s.blas, s.stream));
    CHECK(cublasSetWorkspace(s.blas, device_array(NULL, 32 << 20, 1), 32 << 20));
    CHECK(cublasSetPointerMode(s.blas, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cusparseCreate(&s.sparse));
    CHECK(cusparseSetStream(s.sparse, s.stream));
    CHECK(cusparseCreateDnVec(&s.p_vector, s.n, s.p, CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&s.q_vector, s.n, s.q, CUDA_R_64F));
    return s;
}

static const double one = 1, zero = 0;

#define SPMV_ARGUMENTS(s)                                                                                              \
    (s)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (s)->matrix, (s)->p_vector, &zero, (s)->q_vector, CUDA_R_64F, \
        CUSPARSE_SPMV_ALG_DEFAULT

static void use_matrix(struct solver *s, cusparseSpMatDescr_t matrix, bool is_csr)
{
    size_t bytes = 0;
    s->matrix = matrix;
    CHECK(cusparseSpMV_bufferSize(SPMV_ARGUMENTS(s), &bytes));
    s->buffer = device_array(NULL, (int64_t)bytes, 1);
    CHECK(cudaDeviceSynchronize());
    if (is_csr)
        CHECK(cusparseSpMV_preprocess(SPMV_ARGUMENTS(s), s->buffer));
}

static void precondition(const struct solver *s)
{
    if (s->ic.sparse != NULL)
        vendor_ic_apply(&s->ic);
    else
        vendor_scale(s->n, s->w, s->r, s->z, s->stream);
}

static void iterate(const struct solver *s, int64_t iteration)
{
    double *const c = s->scalars, *const rz = c + RZ_EVEN + iteration % 2, *const next_rz = c + RZ_ODD - iteration % 2;
    CHECK(cusparseSpMV(SPMV_ARGUMENTS(s), s->buffer));
    CHECK(cublasDdot(s->blas, s->n, s->p, 1, s->q, 1, c + PQ));
    vendor_divide(rz, c + PQ, c + ALPHA, s->stream);
    CHECK(cublasDaxpy(s->blas, s->n, c + ALPHA, s->p, 1, s->x, 1));
    CHECK(cublasDaxpy(s->blas, s->n, c + MINUS_ALPHA, s->q, 1, s->r, 1));
    CHECK(cublasDdot(s->blas, s->n, s->r, 1, s->r, 1, c + RR)); /* for the stopping test */
    precondition(s);
    CHECK(cublasDdot(s->blas, s->n, s->r, 1, s->z, 1, next_rz));
    vendor_divide(next_rz, rz, c + BETA, s->stream);
    CHECK(cublasDscal(s->blas, s->n, c + BETA, s->p, 1));
    CHECK(cublasDaxpy(s->blas, s->n, c + ONE, s->z, 1, s->p, 1));
}

static void restart(const struct solver *s)
{
    CHECK(cudaMemsetAsync(s->x, 0, (size_t)s->n * sizeof(double), s->stream));
    CHECK(cublasDcopy(s->blas, s->n, s->b, 1, s->r, 1));
    precondition(s);
    CHECK(cublasDcopy(s->blas, s->n, s->z, 1, s->p, 1));
    CHECK(cublasDdot(s->blas, s->n, s->r, 1, s->p, 1, s->scalars + RZ_EVEN));
}

static cudaGraphExec_t record_graph(const struct solver *s)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    restart(s);
    iterate(s, 0);
    CHECK(cudaStreamBeginCapture(s->stream, cudaStreamCaptureModeThreadLocal));
    for (int64_t i = 0; i < GRAPH_ITERATIONS; i++)
        iterate(s, i);
    CHECK(cudaStreamEndCapture(s->stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static double relative_residual(const struct solver *s)
{
    const size_t bytes = (size_t)s->n * sizeof(double);
    double *const product = host_array(s->n, sizeof *product), sum = 0;
    CHECK(cudaMemcpyAsync(s->p, s->x, bytes, cudaMemcpyDeviceToDevice, s->stream));
    CHECK(cusparseSpMV(SPMV_ARGUMENTS(s), s->buffer));
    CHECK(cudaStreamSynchronize(s->stream));
    CHECK(cudaMemcpy(product, s->q, bytes, cudaMemcpyDeviceToHost));
    for (int32_t i = 0; i < s->n; i++)
        sum += (1 - product[i]) * (1 - product[i]);
    free(product);
    return sqrt(sum / s->n);
}

static void time_solves(const struct solver *s, const char *format, int64_t count, int64_t repeats)
{
    cudaGraphExec_t graph = record_graph(s);
    printf("{\"variant\": \"%s\", \"runs\": [", format);
    for (int64_t iterations = count; iterations <= 2 * count; iterations += count) {
        printf("{\"repeat_seconds\": [");
        for (int64_t repeat = 0; repeat < repeats; repeat++) {
            const double start = seconds_now();
            restart(s);
            for (int64_t i = 0; i < iterations; i += GRAPH_ITERATIONS)
                CHECK(cudaGraphLaunch(graph, s->stream));
            CHECK(cudaStreamSynchronize(s->stream));
            printf("%s%.9f", repeat > 0 ? ", " : "", seconds_now() - start);
        }
        printf("], \"relative_residual\": %.9e}%s", relative_residual(s), iterations == count ? ", " : "]}");
    }
}

int main(int argc, char **argv)
{
    starcg_matrix *matrix = NULL;
    int64_t count = 0, repeats = 0;
    const bool with_ic = argc == 5 && strcmp(argv[4], "ic") == 0;
    if (argc != 4 + with_ic || !parse_integer(argv[2], &count) || !parse_integer(argv[3], &repeats) || count < 1 ||
        count % GRAPH_ITERATIONS != 0) {
        fprintf(stderr, "usage: vendor MATRIX N REPEATS [ic], with N a multiple of %d\n", GRAPH_ITERATIONS);
        return 2;
    }
    CHECK(starcg_matrix_read(argv[1], NULL, &matrix));
    const struct csr *const a = &matrix->csr;
    CHECK(a->parts != 1 || a->rows != a->cols || a->starts[a->rows] > INT32_MAX);
    printf("{\"bandwidth\": %.6e, \"variants\": [", copy_bandwidth());
    struct solver solver = create_solver(a);
    if (with_ic)
        solver.ic = vendor_ic_create(solver.sparse, a, solver.r, solver.z);
    use_matrix(&solver, upload_csr(a), true);
    time_solves(&solver, "CSR", count, repeats);
    printf(", ");
    use_matrix(&solver, upload_sliced_ell(a), false);
    time_solves(&solver, "sliced ELL", count, repeats);
    printf("]}\n");
    starcg_matrix_free(matrix);
    return 0;
}
