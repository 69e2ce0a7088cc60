#include "bench/vendor_ic.h"

static const double one = 1;

struct device_rows {
    int32_t *starts, *columns;
    double *values;
};

static struct device_rows upload_lower(const struct csr *a, int32_t *count)
{
    int32_t *const starts = host_array(a->rows + 1, sizeof *starts), *const columns = host_array(a->starts[a->rows],
                                                                                                 sizeof *columns);
    double *const values = host_array(a->starts[a->rows], sizeof *values);
    *count = 0;
    for (int64_t row = 0; row < a->rows; starts[++row] = *count)
        for (int64_t at = a->starts[row]; at < a->starts[row + 1] && a->columns[at] <= row; at++) {
            columns[*count] = a->columns[at];
            values[(*count)++] = a->values[at];
        }
    const struct device_rows lower = {device_array(starts, a->rows + 1, sizeof *starts),
                                      device_array(columns, *count, sizeof *columns),
                                      device_array(values, *count, sizeof *values)};
    free(starts);
    free(columns);
    free(values);
    CHECK(cudaDeviceSynchronize());
    return lower;
}

static void factor(cusparseHandle_t sparse, int32_t n, int32_t count, struct device_rows l)
{
    cusparseMatDescr_t general = NULL;
    csric02Info_t info = NULL;
    int bytes = 0;
    CHECK(cusparseCreateMatDescr(&general));
    CHECK(cusparseCreateCsric02Info(&info));
    CHECK(cusparseDcsric02_bufferSize(sparse, n, count, general, l.values, l.starts, l.columns, info, &bytes));
    void *const work = device_array(NULL, bytes, 1);
    CHECK(cusparseDcsric02_analysis(sparse, n, count, general, l.values, l.starts, l.columns, info,
                                    CUSPARSE_SOLVE_POLICY_USE_LEVEL, work));
    CHECK(cusparseDcsric02(sparse, n, count, general, l.values, l.starts, l.columns, info,
                           CUSPARSE_SOLVE_POLICY_USE_LEVEL, work));
}

static struct device_rows transpose(cusparseHandle_t sparse, int32_t n, int32_t count, struct device_rows l)
{
    const struct device_rows u = {device_array(NULL, n + 1, sizeof(int32_t)),
                                  device_array(NULL, count, sizeof(int32_t)),
                                  device_array(NULL, count, sizeof(double))};
    size_t bytes = 0;
#define TRANSPOSITION                                                                                                  \
    sparse, n, n, count, l.values, l.starts, l.columns, u.values, u.starts, u.columns, CUDA_R_64F,                     \
        CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1
    CHECK(cusparseCsr2cscEx2_bufferSize(TRANSPOSITION, &bytes));
    CHECK(cusparseCsr2cscEx2(TRANSPOSITION, device_array(NULL, (int64_t)bytes, 1)));
    return u;
}

#define SOLVE_ARGUMENTS(ic, i)                                                                                         \
    (ic)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (ic)->triangles[i], (ic)->vectors[i],                        \
        (ic)->vectors[(i) + 1], CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, (ic)->analyses[i]

struct vendor_ic vendor_ic_create(cusparseHandle_t sparse, const struct csr *a, double *r, double *z)
{
    const int32_t n = (int32_t)a->rows;
    struct vendor_ic ic = {.sparse = sparse};
    double *const vectors[] = {r, device_array(NULL, n, sizeof(double)), z};
    int32_t count = 0;
    struct device_rows rows[2] = {upload_lower(a, &count)};
    factor(sparse, n, count, rows[0]);
    rows[1] = transpose(sparse, n, count, rows[0]);
    for (int32_t i = 0; i < 3; i++)
        CHECK(cusparseCreateDnVec(&ic.vectors[i], n, vectors[i], CUDA_R_64F));
    for (int32_t i = 0; i < 2; i++) {
        cusparseFillMode_t side = i == 0 ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
        size_t bytes = 0;
        CHECK(cusparseCreateCsr(&ic.triangles[i], n, n, count, rows[i].starts, rows[i].columns, rows[i].values,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        CHECK(cusparseSpMatSetAttribute(ic.triangles[i], CUSPARSE_SPMAT_FILL_MODE, &side, sizeof side));
        CHECK(cusparseSpSV_createDescr(&ic.analyses[i]));
        CHECK(cusparseSpSV_bufferSize(SOLVE_ARGUMENTS(&ic, i), &bytes));
        CHECK(cusparseSpSV_analysis(SOLVE_ARGUMENTS(&ic, i), device_array(NULL, (int64_t)bytes, 1)));
    }
    return ic;
}

void vendor_ic_apply(const struct vendor_ic *ic)
{
    for (int32_t i = 0; i < 2; i++)
        CHECK(cusparseSpSV_solve(SOLVE_ARGUMENTS(ic, i)));
}
