#include "sparse/gpu_rows.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/recycling.h"
#include "cuda/device.h"
#include "runtime/starpu/cuda_driver.h"
#include "sparse/engine/engine.h"

struct gpu_rows *gpu_rows_hold(struct gpu_rows *rows)
{
    if (rows != NULL)
        rows->holders++;
    return rows;
}

/* In the child of a fork, the memory is the parent's. */
void gpu_rows_release(struct gpu_rows *rows)
{
    if (rows == NULL || --rows->holders > 0)
        return;
    if (!cuda_is_lost()) {
        void *const previous = cuda_enter_gpu(rows->gpu);
        gpu_free(rows->rows.starts);
        gpu_free(rows->borrows_columns ? NULL : rows->rows.columns);
        gpu_free(rows->borrows_values ? NULL : rows->rows.values);
        gpu_free(rows->diagonal);
        cuda_restore_context(previous);
    }
    free(rows);
}

static void *take(struct engine *engine, int64_t count, size_t size)
{
    return engine_take_for_good(engine, (size_t)count * size + ENGINE_SLACK);
}

/* Allocates the arrays that are not borrowed. Release it after a failure too. */
static struct gpu_rows *create(struct engine *engine, const struct csr *shape, const void *columns, const void *values)
{
    const int64_t entries = shape->starts[shape->rows];
    struct gpu_rows *const made = allocate(1, sizeof *made);
    if (made == NULL) {
        engine_fail(engine, STARCG_NO_MEMORY);
        return NULL;
    }
    *made = (struct gpu_rows){
        .holders = 1, .gpu = engine->gpu, .borrows_columns = columns != NULL, .borrows_values = values != NULL};
    made->rows = (struct rows){shape->rows, shape->cols, entries, take(engine, shape->rows + 1, sizeof(int64_t)),
                               NULL,        NULL,        1,       shape->parts};
    made->rows.columns = columns != NULL ? (void *)columns : take(engine, entries, sizeof(int32_t));
    made->rows.values = values != NULL ? (void *)values : take(engine, entries * shape->parts, sizeof(double));
    made->diagonal = shape->rows == shape->cols ? take(engine, shape->rows, sizeof(double)) : NULL;
    return made;
}

/* Closes the engine, and gives up the rows unless they are whole and `wanted`. */
static starcg_status finish(struct engine *engine, bool wanted, struct gpu_rows **made)
{
    if (wanted && engine_works(engine) && (*made)->diagonal != NULL)
        engine_run(engine, PASS_read_diagonal_entry, &(struct diagonal_reading){(*made)->rows, (*made)->diagonal},
                   (*made)->rows.count);
    const starcg_status status = engine_close(engine);
    if (status != STARCG_OK || !wanted) {
        gpu_rows_release(*made);
        *made = NULL;
    }
    return status;
}

static size_t value_bytes(const struct rows *rows)
{
    return (size_t)(rows->entries * rows->parts) * sizeof(double);
}

starcg_status gpu_rows_upload(const struct csr *matrix, int32_t gpu, struct gpu_rows **made)
{
    struct engine engine = engine_on_gpu(gpu, INFINITY);
    if (*made != NULL) {
        (*made)->rows.values = take(&engine, (*made)->rows.entries * matrix->parts, sizeof(double));
    } else if ((*made = create(&engine, matrix, NULL, NULL)) != NULL) {
        const struct rows *const rows = &(*made)->rows;
        engine_copy_in(&engine, rows->starts, matrix->starts, (size_t)(rows->count + 1) * sizeof(int64_t));
        engine_copy_in(&engine, rows->columns, matrix->columns, (size_t)rows->entries * sizeof(int32_t));
    }
    if (*made != NULL)
        engine_copy_in(&engine, (*made)->rows.values, matrix->values, value_bytes(&(*made)->rows));
    return finish(&engine, *made != NULL, made);
}

void gpu_rows_drop_values(struct gpu_rows *rows)
{
    if (!cuda_is_lost()) {
        void *const previous = cuda_enter_gpu(rows->gpu);
        gpu_free(rows->rows.values);
        cuda_restore_context(previous);
    }
    rows->rows.values = NULL;
}

starcg_status gpu_rows_import(const struct csr *shape, int32_t gpu, struct importing given, bool borrows,
                              struct gpu_rows **made)
{
    struct engine engine = engine_on_gpu(gpu, INFINITY);
    int32_t irregular = 1;
    *made =
        create(&engine, shape, borrows && !given.columns.wide && given.columns.base == 0 ? given.columns.array : NULL,
               borrows && !type_is_single(given.type) ? given.values : NULL);
    if (*made != NULL) {
        given.made = (*made)->rows;
        given.irregular = engine_take_zeroed(&engine, 1, sizeof irregular);
        engine_run(&engine, PASS_import_start, &given, shape->rows + 1);
        engine_run(&engine, PASS_import_entry, &given, given.made.entries);
        engine_copy_out(&engine, &irregular, given.irregular, sizeof irregular);
    }
    return finish(&engine, *made != NULL && !irregular, made);
}

starcg_status gpu_rows_download(const struct gpu_rows *rows, int32_t *columns, double *values)
{
    struct engine engine = engine_on_gpu(rows->gpu, 0);
    engine_copy_out(&engine, columns, rows->rows.columns, (size_t)rows->rows.entries * sizeof *columns);
    engine_copy_out(&engine, values, rows->rows.values, value_bytes(&rows->rows));
    return engine_close(&engine);
}

starcg_status gpu_rows_diagonal(const struct gpu_rows *rows, double **diagonal)
{
    if ((*diagonal = allocate_recycled(rows->rows.count, sizeof **diagonal)) == NULL)
        return STARCG_NO_MEMORY;
    struct engine engine = engine_on_gpu(rows->gpu, 0);
    engine_copy_out(&engine, *diagonal, rows->diagonal, (size_t)rows->rows.count * sizeof **diagonal);
    return engine_close(&engine);
}

starcg_status gpu_rows_compare_mirrors(const struct gpu_rows *rows, bool conjugate, int64_t *fault, bool *exact)
{
    struct engine engine = engine_on_gpu(rows->gpu, INFINITY);
    struct mirror_findings found = {0, 0};
    const struct mirroring call = {rows->rows, rows->diagonal, conjugate, engine_take_zeroed(&engine, 1, sizeof found)};
    engine_run(&engine, PASS_compare_with_image, &call, rows->rows.entries);
    engine_copy_out(&engine, &found, call.findings, sizeof found);
    *fault = found.from_end > 0 ? rows->rows.entries - (int64_t)found.from_end : -1;
    *exact = !found.inexact;
    return engine_close(&engine);
}

starcg_status gpu_rows_compare_columns(const struct gpu_rows *first, const struct gpu_rows *second, bool *same)
{
    struct engine engine = engine_on_gpu(first->gpu, INFINITY);
    int32_t differs = 0;
    const struct pattern_comparison call = {first->rows.columns, second->rows.columns,
                                            engine_take_zeroed(&engine, 1, sizeof differs)};
    engine_run(&engine, PASS_compare_column, &call, first->rows.entries);
    engine_copy_out(&engine, &differs, call.differs, sizeof differs);
    *same = !differs;
    return engine_close(&engine);
}

starcg_status gpu_rows_residual(const struct gpu_rows *rows, struct row_residuals call, double *plain,
                                double *over_diagonal)
{
    struct engine engine = engine_on_gpu(rows->gpu, INFINITY);
    const int64_t count = rows->rows.count;
    call.a = rows->rows;
    call.diagonal = rows->diagonal;
    call.plain = engine_take(&engine, count, sizeof(double));
    call.over_diagonal = engine_take(&engine, count, sizeof(double));
    engine_run(&engine, PASS_square_residual, &call, count);
    *plain = engine_fold(&engine, call.plain, count, false);
    *over_diagonal = engine_fold(&engine, call.over_diagonal, count, false);
    return engine_close(&engine);
}
