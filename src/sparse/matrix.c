#include "sparse/matrix.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/recycling.h"
#include "base/text.h"
#include "sparse/array.h"
#include "sparse/gpu_rows.h"

starcg_status matrix_create(struct csr csr, starcg_matrix **matrix)
{
    struct distribution alone = {.total_entries = csr.starts != NULL ? csr.starts[csr.rows] : 0};
    *matrix = index_map_identity(csr.rows, &alone.map) == STARCG_OK ? allocate(1, sizeof **matrix) : NULL;
    if (*matrix == NULL) {
        index_map_free(&alone.map);
        csr_free(&csr);
        return STARCG_NO_MEMORY;
    }
    ranks_hold(alone.map.ranks);
    **matrix = (starcg_matrix){.holders = 1, .csr = csr, .distribution = alone};
    return STARCG_OK;
}

static starcg_matrix *derive(starcg_matrix *matrix, struct csr csr)
{
    starcg_matrix *const copy = allocate(1, sizeof *copy);
    if (copy != NULL)
        *copy = (starcg_matrix){.holders = 1,
                                .csr = csr,
                                .distribution = matrix->distribution,
                                .assembly = matrix->assembly,
                                .pattern_owner =
                                    matrix_hold(matrix->pattern_owner != NULL ? matrix->pattern_owner : matrix),
                                .has_own_entries = csr.starts != matrix->csr.starts};
    return copy;
}

starcg_status matrix_share_pattern(starcg_matrix *matrix, starcg_matrix **copy)
{
    struct csr csr = matrix->csr;
    csr.borrows_values = false;
    csr.values = allocate_recycled(csr.starts[csr.rows] * csr.parts, sizeof *csr.values);
    if ((*copy = csr.values != NULL ? derive(matrix, csr) : NULL) != NULL)
        return STARCG_OK;
    free(csr.values);
    return STARCG_NO_MEMORY;
}

starcg_status matrix_with_entries(starcg_matrix *matrix, struct csr csr, starcg_matrix **copy)
{
    if ((*copy = derive(matrix, csr)) != NULL)
        return STARCG_OK;
    csr_free(&csr);
    return STARCG_NO_MEMORY;
}

starcg_matrix *matrix_hold(starcg_matrix *matrix)
{
    matrix->holders++;
    return matrix;
}

void attachments_free(struct attachments *attachments)
{
    starcg_array_free(attachments->rhs);
    starcg_array_free(attachments->coordinates);
    starcg_array_free(attachments->near_nullspace);
    starcg_array_free(attachments->unknowns);
}

void starcg_matrix_free(starcg_matrix *matrix)
{
    if (matrix == NULL || --matrix->holders > 0)
        return;
    if (matrix->matrix_free != NULL)
        matrix->free_matrix_free(matrix->matrix_free);
    if (matrix->has_own_entries)
        csr_free(&matrix->csr);
    if (matrix->pattern_owner != NULL) {
        recycle(matrix->csr.values);
        starcg_matrix_free(matrix->pattern_owner);
    } else {
        csr_free(&matrix->csr);
        free(matrix->assembly.origins);
        starcg_ranks_free(map_of(matrix)->ranks);
        index_map_free(&matrix->distribution.map);
    }
    attachments_free(&matrix->attachments);
    gpu_rows_release(matrix->on_gpu);
    free(matrix);
}

static starcg_status download_entries(starcg_matrix *matrix)
{
    const struct rows *const rows = &matrix->on_gpu->rows;
    int32_t *const columns = allocate(rows->entries, sizeof *columns);
    double *const values = columns != NULL ? allocate(rows->entries * rows->parts, sizeof *values) : NULL;
    const starcg_status status = values != NULL ? gpu_rows_download(matrix->on_gpu, columns, values) : STARCG_NO_MEMORY;
    if (status != STARCG_OK) {
        free(columns);
        free(values);
        return status;
    }
    matrix->csr.columns = columns;
    matrix->csr.values = values;
    matrix->is_only_on_gpu = false;
    return STARCG_OK;
}

/* To its users the matrix has not changed, so this takes a constant one, which other threads may share. */
starcg_status matrix_fetch(const starcg_matrix *matrix)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!matrix->is_only_on_gpu)
        return STARCG_OK;
    pthread_mutex_lock(&lock);
    const starcg_status status = matrix->is_only_on_gpu ? download_entries((starcg_matrix *)matrix) : STARCG_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

starcg_status matrix_check_stored(const starcg_matrix *matrix)
{
    return matrix->matrix_free == NULL
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "the matrix is matrix-free: it has no entries, and can only be solved with");
}

starcg_status matrix_check_whole(const starcg_matrix *matrix)
{
    if (matrix->distribution.collective)
        return FAIL(STARCG_INVALID, "the matrix is spread over ranks, and can only be solved with");
    TRY(matrix_check_stored(matrix));
    return matrix_fetch(matrix);
}

starcg_status starcg_matrix_row(const starcg_matrix *matrix, int64_t row, int64_t *length, const int32_t **columns,
                                const double **values)
{
    REQUIRE(matrix && length && columns && values);
    TRY(matrix_check_whole(matrix));
    const struct csr *const csr = &matrix->csr;
    if (row < 0 || row >= csr->rows)
        return FAIL(STARCG_INVALID, "expected a row from 0 to %" PRId64 ", found %" PRId64, csr->rows - 1, row);
    *length = csr->starts[row + 1] - csr->starts[row];
    *columns = csr->columns + csr->starts[row];
    *values = csr->values + csr->starts[row] * csr->parts;
    return STARCG_OK;
}

starcg_status starcg_matrix_array(const starcg_matrix *matrix, const char *name, starcg_array **array)
{
    REQUIRE(matrix && name && array);
    const int32_t which = find_choice("rhs|coordinates|unknowns", name);
    const struct attachments *const attached = &matrix->attachments;
    const starcg_array *const own = which == 0   ? attached->rhs
                                    : which == 1 ? attached->coordinates
                                                 : attached->unknowns;
    *array = NULL;
    if (which < 0)
        return FAIL(STARCG_INVALID, "no array is named '%s'; the names are rhs, coordinates, unknowns", name);
    if (which == 0 && attached->rhs_problem[0] != '\0')
        return FAIL(STARCG_INVALID, "%s", attached->rhs_problem);
    if (own == NULL)
        return FAIL(STARCG_INVALID, "the matrix came with no %s", name);
    return array_copy(own, array);
}
