/* The public writers, which choose the format by the path's extension. */
#include <strings.h>

#include "base/error.h"
#include "base/output.h"
#include "io/formats/formats.h"
#include "sparse/distribute_array.h"

static const struct format {
    const char *extension;
    array_writer *write_array;
    matrix_writer *write_matrix;
} formats[] = {
    {".mtx", write_market_array, write_market_matrix},
    {".petsc", write_petsc_vectors, write_petsc_matrix},
    {".mat", write_mat_array, write_mat_matrix},
    {".npz", NULL, write_npz},
    {".npy", write_npy, NULL},
    {".txt", write_text_table, NULL},
    {".csv", write_csv_table, NULL},
};

static const struct format *format_of(const char *path)
{
    if (strcmp(path, "-") == 0) /* standard output gets Matrix Market */
        return formats;
    const size_t length = strlen(path) - (asks_for_gzip(path) ? strlen(".gz") : 0);
    for (const struct format *format = formats; format < formats + sizeof formats / sizeof *formats; format++) {
        const size_t ending = strlen(format->extension);
        if (length >= ending && strncasecmp(path + length - ending, format->extension, ending) == 0)
            return format;
    }
    return NULL;
}

starcg_status starcg_array_write(const starcg_array *array, const char *path)
{
    REQUIRE(array && path);
    const struct format *const format = format_of(path);
    if (format == NULL || format->write_array != NULL)
        return (format != NULL ? format->write_array : write_market_array)(path, array);
    struct csr matrix;
    TRY(array_to_csr(array, &matrix));
    const starcg_status status = format->write_matrix(path, &matrix, &(struct attachments){0});
    csr_free(&matrix);
    return status;
}

starcg_status starcg_array_write_rows(starcg_ranks *ranks, const starcg_array *array, const char *path)
{
    REQUIRE(ranks && array && path);
    starcg_array *whole = NULL;
    starcg_status status = array_collect(ranks, array, &whole);
    if (status == STARCG_OK && rank_of(ranks) == 0)
        status = starcg_array_write(whole, path);
    starcg_array_free(whole);
    return ranks_conclude(ranks, AFTER_CALL, status);
}

starcg_status starcg_matrix_write(const starcg_matrix *matrix, const char *path)
{
    REQUIRE(matrix && path);
    const struct format *const format = format_of(path);
    const bool dense = matrix->attachments.dense;
    TRY(matrix_check_whole(matrix));
    if (format == NULL || (format->write_matrix == NULL && !dense))
        return FAIL(STARCG_INVALID, "%s: expected the extension .mtx, .mat, .petsc or .npz%s, with or without .gz",
                    path, dense ? ", .npy, .txt or .csv" : " for a sparse matrix");
    const bool as_system = (format->write_matrix == write_petsc_matrix || format->write_matrix == write_mat_matrix) &&
                           matrix->csr.rows == matrix->csr.cols;
    if (format->write_matrix != NULL && (!dense || format->write_array == NULL || as_system))
        return format->write_matrix(path, &matrix->csr, &matrix->attachments);
    starcg_array *array = NULL;
    TRY(csr_to_array(&matrix->csr, &array));
    const starcg_status status = format->write_array(path, array);
    starcg_array_free(array);
    return status;
}
