/* Writes Matrix Market and tables, with every digit that is needed to read a number back exactly. */
#include <inttypes.h>
#include <math.h>

#include "base/output.h"
#include "io/formats/formats.h"
#include "io/text/charconv.h"
#include "sparse/symmetry.h"

static void put_real(FILE *file, double value, char after)
{
    char text[REAL_TEXT_SIZE + 1], *const end = real_to_text(text, value);
    *end = after;
    fwrite_unlocked(text, 1, (size_t)(end + 1 - text), file);
}

static void put_index(FILE *file, int64_t index)
{
    char text[24], *at = text + sizeof text;
    *--at = ' ';
    for (index++; index > 0; index /= 10)
        *--at = (char)('0' + index % 10);
    fwrite_unlocked(at, 1, (size_t)(text + sizeof text - at), file);
}

static void put_market_value(FILE *file, const double *values, int64_t at, int32_t parts)
{
    for (int32_t part = 0; part < parts; part++)
        put_real(file, values[at * parts + part], part + 1 < parts ? ' ' : '\n');
}

static int put_market_array(FILE *file, const void *content)
{
    const starcg_array *const array = content;
    fprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
            type_is_complex(array->type) ? "complex" : "real", array->rows, array->columns);
    for (int64_t i = 0; i < array->rows * array->columns && !ferror_unlocked(file); i++)
        put_market_value(file, array->values, i, type_parts(array->type));
    return 0;
}

/* Writes only the lower triangle if the matrix is exactly symmetric or Hermitian. */
static int put_market_matrix(FILE *file, const void *content)
{
    const struct matrix_output *const output = content;
    const struct csr *const matrix = output->matrix;
    const bool halved = is_exactly_hermitian(matrix), is_complex = matrix->parts == 2;
    int64_t count = 0;
    bool pattern = output->attachments->pattern;
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            count += !halved || matrix->columns[at] <= row;
            pattern = pattern && matrix->values[at] == 1;
        }
    fprintf(file, "%%%%MatrixMarket matrix coordinate %s %s\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
            pattern      ? "pattern"
            : is_complex ? "complex"
                         : "real",
            !halved      ? "general"
            : is_complex ? "hermitian"
                         : "symmetric",
            matrix->rows, matrix->cols, count);
    for (int64_t row = 0; row < matrix->rows && !ferror_unlocked(file); row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1] && (!halved || matrix->columns[at] <= row);
             at++) {
            put_index(file, row);
            if (pattern) {
                fprintf(file, "%d\n", matrix->columns[at] + 1);
                continue;
            }
            put_index(file, matrix->columns[at]);
            put_market_value(file, matrix->values, at, matrix->parts);
        }
    return 0;
}

/* Writes a line for each row. A complex number is written as Python reads it, 1+2j. An integer value is written as 1.0,
 * so that it is not read back as an index or as half of a number with a decimal comma. */
static int put_table(FILE *file, const starcg_array *array, char separator)
{
    const int32_t parts = type_parts(array->type);
    for (int64_t row = 0; row < array->rows && !ferror_unlocked(file); row++)
        for (int64_t column = 0; column < array->columns; column++) {
            const double *const value = array->values + (column * array->rows + row) * parts;
            const char after = (char)(column + 1 < array->columns ? separator : '\n');
            if (parts == 2)
                fprintf(file, "%.17g%+.17gj%c", value[0], value[1], after);
            else if (*value == floor(*value) && fabs(*value) < 1e22)
                fprintf(file, "%.1f%c", *value, after);
            else
                put_real(file, *value, after);
        }
    return 0;
}

static int put_text_table(FILE *file, const void *array)
{
    return put_table(file, array, ' ');
}

static int put_csv_table(FILE *file, const void *array)
{
    return put_table(file, array, ',');
}

starcg_status write_market_array(const char *path, const starcg_array *array)
{
    return write_output(path, put_market_array, array);
}

starcg_status write_market_matrix(const char *path, const struct csr *matrix, const struct attachments *attachments)
{
    return write_output(path, put_market_matrix, &(struct matrix_output){matrix, attachments});
}

starcg_status write_text_table(const char *path, const starcg_array *array)
{
    return write_output(path, put_text_table, array);
}

starcg_status write_csv_table(const char *path, const starcg_array *array)
{
    return write_output(path, put_csv_table, array);
}
