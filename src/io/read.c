/* From the name of a source to a matrix or to vectors. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "io/array.h"
#include "io/generators/generator.h"
#include "io/matrix_market.h"

starcg_status starcg_matrix_read(const char *source, const starcg_options *options, starcg_matrix **matrix)
{
    static const char prefix[] = "gen:", grid_prefix[] = "grid:";
    REQUIRE(source && matrix);
    (void)options;
    *matrix = NULL;
    if (strncmp(source, prefix, strlen(prefix)) == 0)
        return generate(source + strlen(prefix), matrix);
    if (strncmp(source, grid_prefix, strlen(grid_prefix)) == 0)
        return generate_grid(source + strlen(grid_prefix), matrix);
    return read_matrix_market(source, matrix);
}

static starcg_status to_array(const starcg_matrix *matrix, const char *path, int64_t rows, starcg_array **array)
{
    const bool lying = matrix->rows == 1 && matrix->cols == rows;
    TRY(csr_check_stored(matrix));
    if (matrix->pattern)
        return FAIL(STARCG_INVALID, "%s: expected vectors, found only a pattern", path);
    if ((matrix->rows != rows && !lying) || matrix->cols == 0)
        return FAIL(STARCG_INVALID, "%s: expected vectors of %" PRId64 " rows, found %" PRId64 " x %" PRId64, path,
                    rows, matrix->rows, matrix->cols);
    TRY(starcg_array_create(type_of(false, matrix->parts == 2), rows, lying ? 1 : matrix->cols, array));
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            set_vector_element((*array)->type, (*array)->values, matrix->columns[at] * matrix->rows + row,
                               csr_value(matrix, at));
    return STARCG_OK;
}

starcg_status starcg_array_read(const char *path, const starcg_options *options, int64_t rows, starcg_array **array)
{
    REQUIRE(path && array);
    starcg_matrix *matrix = NULL;
    *array = NULL;
    TRY(starcg_matrix_read(path, options, &matrix));
    const starcg_status status = to_array(matrix, path, rows, array);
    starcg_matrix_free(matrix);
    return status;
}
