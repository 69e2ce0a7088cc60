#include "sparse/row_sample.h"

#include "base/error.h"
#include "sparse/engine/engine.h"
#include "sparse/gpu_rows.h"

static starcg_status copy_from_gpu(const struct gpu_rows *from, const int32_t *rows, const struct csr *copy)
{
    struct engine engine = engine_on_gpu(from->gpu, INFINITY);
    const int64_t entries = copy->starts[copy->rows];
    struct row_sampling call = {
        from->rows, {.count = copy->rows}, engine_import(&engine, rows, copy->rows, sizeof *rows)};
    call.sample.starts = engine_import(&engine, copy->starts, copy->rows + 1, sizeof *copy->starts);
    call.sample.columns = engine_take(&engine, entries, sizeof *copy->columns);
    call.sample.values = engine_take(&engine, entries * copy->parts, sizeof *copy->values);
    engine_run(&engine, PASS_copy_sampled_entry, &call, entries);
    engine_copy_out(&engine, copy->columns, call.sample.columns, (size_t)entries * sizeof *copy->columns);
    engine_copy_out(&engine, copy->values, call.sample.values, (size_t)(entries * copy->parts) * sizeof *copy->values);
    return engine_close(&engine);
}

starcg_status sample_rows(const starcg_matrix *matrix, const int32_t *rows, int64_t count, struct row_sample *sample)
{
    const int64_t *const starts = matrix->csr.starts;
    *sample = (struct row_sample){.rows = rows, .is_copy = matrix->is_only_on_gpu};
    if (!sample->is_copy) {
        sample->csr = matrix->csr;
        return STARCG_OK;
    }
    TRY(csr_create(count, matrix->csr.cols, matrix->csr.parts, &sample->csr));
    for (int64_t i = 0; i < count; i++)
        sample->csr.starts[i + 1] = starts[rows[i] + 1] - starts[rows[i]];
    TRY(csr_allocate_entries(&sample->csr));
    return copy_from_gpu(matrix->on_gpu, rows, &sample->csr);
}

int64_t spread_rows(const starcg_matrix *matrix, int64_t most, int32_t *rows)
{
    const int64_t own = own_rows(matrix), count = min64(most, own);
    for (int64_t i = 0; i < count; i++)
        rows[i] = (int32_t)(own_range(matrix).begin + i * own / count + scrambled(i) % (own / count));
    return count;
}

void row_sample_free(struct row_sample *sample)
{
    if (sample->is_copy)
        csr_free(&sample->csr);
}
