/* Matrices from the caller's arrays on a GPU. Sorted CSR stays there. Any other form is copied to the host, which
 * assembles it, or says what is wrong with it. */
#include "base/error.h"
#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/starpu/cuda_driver.h"
#include "sparse/engine/engine.h"
#include "sparse/import.h"

starcg_status find_holding_gpu(const void *array, const char *name, int32_t *gpu)
{
    if (cuda_usable_gpus() == 0)
        return FAIL(STARCG_INVALID, "STARCG_ON_DEVICE is set, but %s",
                    WITH_CUDA ? "there is no GPU" : "this starcg was built without CUDA");
    const int32_t found = gpu_holding(array);
    if (found < 0)
        return FAIL(STARCG_INVALID, "STARCG_ON_DEVICE is set, but the pointer to %s is not one to GPU memory", name);
    if (*gpu >= 0)
        return found == *gpu ? STARCG_OK
                             : FAIL(STARCG_INVALID, "the pointer to %s is to GPU %d, but another is to GPU %d", name,
                                    found, *gpu);
    void *const previous = cuda_enter_gpu(*gpu = found);
    const char *const fault = gpu_wait_for_program();
    cuda_restore_context(previous);
    return fault == NULL ? STARCG_OK : FAIL(STARCG_DEVICE_ERROR, "the GPU failed before this call: %s", fault);
}

struct import {
    struct given_matrix given;
    int32_t gpu;
    void *major, *columns, *values; /* copies on the host */
};

static size_t index_size(const struct import *import)
{
    return import->given.flags & STARCG_INDEX_64 ? sizeof(int64_t) : sizeof(int32_t);
}

static starcg_status download(struct import *import, const void *array, const char *name, int64_t count, size_t size,
                              void **copy)
{
    if (count > 0)
        TRY(find_holding_gpu(array, name, &import->gpu));
    if ((*copy = allocate(count, size)) == NULL)
        return STARCG_NO_MEMORY;
    if (count == 0)
        return STARCG_OK;
    struct engine engine = engine_on_gpu(import->gpu, 0);
    engine_copy_out(&engine, *copy, array, (size_t)count * size);
    return engine_close(&engine);
}

static starcg_status assemble_on_host(struct import *import, int64_t entries, starcg_matrix **matrix)
{
    const struct given_matrix given = import->given;
    const uint32_t flags = given.flags & ~(uint32_t)(STARCG_ON_DEVICE | STARCG_BORROW);
    TRY(download(import, given.columns, "the indices", entries, index_size(import), &import->columns));
    TRY(download(import, given.values, "the values", entries, type_size(given.type), &import->values));
    if (given.format == GIVEN_CSR)
        return starcg_matrix_from_csr(given.rows, given.cols, import->major, import->columns, given.type,
                                      import->values, flags, matrix);
    if (given.format == GIVEN_COO)
        return starcg_matrix_from_coo(given.rows, given.cols, entries, import->major, import->columns, given.type,
                                      import->values, flags, matrix);
    return starcg_matrix_from_ell(given.rows, given.cols, given.width, given.pitch, import->columns, import->major,
                                  given.type, import->values, flags, matrix);
}

/* CSC arrays are CSR arrays too if the matrix equals its transpose. Where they cannot be kept, *rows stays NULL. */
static starcg_status import_sorted(const struct import *import, const struct csr *shape, struct gpu_rows **rows)
{
    const struct given_matrix given = import->given;
    const struct importing call = {.starts = indices_of(given.major, given.flags),
                                   .columns = indices_of(given.columns, given.flags),
                                   .type = given.type,
                                   .values = given.values};
    int64_t fault = -1;
    bool exact = false;
    TRY(gpu_rows_import(shape, import->gpu, call, given.flags & STARCG_BORROW, rows));
    if (*rows == NULL || !(given.flags & STARCG_BY_COLUMNS))
        return STARCG_OK;
    const starcg_status status = gpu_rows_compare_mirrors(*rows, false, &fault, &exact);
    if (status != STARCG_OK || !exact) {
        gpu_rows_release(*rows);
        *rows = NULL;
    }
    return status;
}

/* Where they cannot be kept, *matrix stays NULL. */
static starcg_status keep_on_gpu(const struct import *import, starcg_matrix **matrix)
{
    const struct given_matrix given = import->given;
    struct gpu_rows *rows = NULL;
    struct csr shape;
    starcg_status status =
        csr_with_starts(given.rows, given.cols, type_parts(given.type), indices_of(import->major, given.flags), &shape);
    if (status == STARCG_OK)
        status = import_sorted(import, &shape, &rows);
    if (rows == NULL) {
        csr_free(&shape);
        return status;
    }
    if ((status = matrix_create(shape, matrix)) != STARCG_OK) {
        gpu_rows_release(rows);
        return status;
    }
    (*matrix)->on_gpu = rows;
    (*matrix)->is_only_on_gpu = true;
    (*matrix)->assembly.by_columns = given.flags & STARCG_BY_COLUMNS;
    return STARCG_OK;
}

static starcg_status import_compressed(struct import *import, starcg_matrix **matrix)
{
    const struct given_matrix given = import->given;
    const bool by_columns = given.flags & STARCG_BY_COLUMNS;
    const int64_t lines = by_columns ? given.cols : given.rows;
    TRY(download(import, given.major, "the starts", lines + 1, index_size(import), &import->major));
    TRY(check_given_starts(import->major, lines, given.flags));
    const int64_t entries = given_index(indices_of(import->major, given.flags), lines);
    if (entries > 0 && !(given.flags & STARCG_ONE_TRIANGLE) && (!by_columns || given.rows == given.cols)) {
        TRY(find_holding_gpu(given.columns, "the indices", &import->gpu));
        TRY(find_holding_gpu(given.values, "the values", &import->gpu));
        TRY(keep_on_gpu(import, matrix));
    }
    return *matrix != NULL ? STARCG_OK : assemble_on_host(import, entries, matrix);
}

/* ELL's last column needs no padding. */
static starcg_status import_uncompressed(struct import *import, starcg_matrix **matrix)
{
    const struct given_matrix given = import->given;
    if (given.format == GIVEN_COO) {
        TRY(download(import, given.major, "the row indices", given.count, index_size(import), &import->major));
        return assemble_on_host(import, given.count, matrix);
    }
    if (given.major != NULL)
        TRY(download(import, given.major, "the lengths", given.rows, index_size(import), &import->major));
    return assemble_on_host(
        import, given.width > 0 && given.rows > 0 ? (given.width - 1) * given.pitch + given.rows : 0, matrix);
}

starcg_status import_from_gpu(struct given_matrix given, starcg_matrix **matrix)
{
    struct import import = {.given = given, .gpu = -1};
    const starcg_status status =
        given.format == GIVEN_CSR ? import_compressed(&import, matrix) : import_uncompressed(&import, matrix);
    free(import.major);
    free(import.columns);
    free(import.values);
    return status;
}
