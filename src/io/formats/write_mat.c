/* Writes .mat files of version 5, uncompressed and in this machine's byte order. matio is not used for this, because it
 * writes only to a path and does not report a full disk. */
#include <inttypes.h>

#include "base/error.h"
#include "base/output.h"
#include "io/formats/mat.h"

enum { SPARSE_CLASS = 5, DOUBLE_CLASS = 6, COMPLEX_FLAG = 0x800, TAG = 8 };

struct variable {
    char name;
    int64_t rows, cols, count;
    int32_t parts;
    const double *values;
    const struct csr *columns; /* the transpose of a sparse matrix; or NULL */
};

static int64_t element_bytes(int64_t bytes)
{
    return TAG + divide_up(bytes, TAG) * TAG;
}

static int64_t variable_bytes(const struct variable *variable)
{
    const int64_t indices =
        variable->columns != NULL ? element_bytes(4 * variable->count) + element_bytes(4 * (variable->cols + 1)) : 0;
    return 3 * element_bytes(TAG) + indices + variable->parts * element_bytes(8 * variable->count);
}

static void put_words(FILE *file, int64_t first, int64_t second)
{
    fwrite((const uint32_t[]){(uint32_t)first, (uint32_t)second}, 4, 2, file);
}

static void put_indices(FILE *file, const struct csr *columns)
{
    const int64_t count = columns->starts[columns->rows];
    put_words(file, MI_INT32, 4 * count);
    for (int64_t at = 0; at < count; at += 2)
        put_words(file, columns->columns[at], at + 1 < count ? columns->columns[at + 1] : 0);
    put_words(file, MI_INT32, 4 * (columns->rows + 1));
    for (int64_t at = 0; at <= columns->rows; at += 2)
        put_words(file, columns->starts[at], at < columns->rows ? columns->starts[at + 1] : 0);
}

static void put_variable(FILE *file, const struct variable *variable)
{
    const bool sparse = variable->columns != NULL;
    put_words(file, MI_MATRIX, variable_bytes(variable));
    put_words(file, MI_UINT32, TAG);
    put_words(file, (sparse ? SPARSE_CLASS : DOUBLE_CLASS) | (variable->parts == 2 ? COMPLEX_FLAG : 0),
              sparse ? max64(variable->count, 1) : 0);
    put_words(file, MI_INT32, TAG);
    put_words(file, variable->rows, variable->cols);
    put_words(file, MI_INT8, 1);
    fwrite_unlocked((const char[TAG]){variable->name}, 1, TAG, file);
    if (sparse)
        put_indices(file, variable->columns);
    for (int32_t part = 0; part < variable->parts; part++) {
        put_words(file, MI_DOUBLE, 8 * variable->count);
        for (int64_t i = 0; i < variable->count; i++)
            fwrite_unlocked(&variable->values[i * variable->parts + part], sizeof(double), 1, file);
    }
}

/* The list ends with a variable that has no name. */
static int put_variables(FILE *file, const void *content)
{
    fprintf(file, "%-116s", "MATLAB 5.0 MAT-file, written by starcg");
    put_words(file, 0, 0);
    fwrite((const uint16_t[]){0x100, 'M' << 8 | 'I'}, 2, 2, file);
    for (const struct variable *variable = content; variable->name != '\0'; variable++)
        put_variable(file, variable);
    return 0;
}

static starcg_status write_variables(const char *path, const struct variable *variables)
{
    for (const struct variable *variable = variables; variable->name != '\0'; variable++)
        if (variable_bytes(variable) > INT32_MAX || max64(variable->rows, variable->cols) > INT32_MAX)
            return FAIL(STARCG_INVALID,
                        "%s: a variable of a .mat file holds up to 2 GiB, not %" PRId64
                        " bytes; write .petsc, .npy or .npz",
                        path, variable_bytes(variable));
    return write_output(path, put_variables, variables);
}

static struct variable full_variable(char name, const starcg_array *array)
{
    return (struct variable){
        name, array->rows, array->columns, array->rows * array->columns, type_parts(array->type), array->values, NULL};
}

starcg_status write_mat_array(const char *path, const starcg_array *array)
{
    return write_variables(path, (const struct variable[]){full_variable('x', array), {0}});
}

static starcg_status transpose(const struct csr *matrix, struct csr *columns)
{
    TRY(csr_create(matrix->cols, matrix->rows, matrix->parts, columns));
    memset(columns->starts, 0, (size_t)(columns->rows + 1) * sizeof *columns->starts);
    for (int64_t at = 0; at < matrix->starts[matrix->rows]; at++)
        columns->starts[matrix->columns[at] + 1]++;
    TRY(csr_allocate_entries(columns));
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            csr_put(columns, columns->starts[matrix->columns[at]]++, (int32_t)row, csr_value(matrix, at));
    memmove(columns->starts + 1, columns->starts, (size_t)columns->rows * sizeof *columns->starts);
    columns->starts[0] = 0;
    return STARCG_OK;
}

starcg_status write_mat_matrix(const char *path, const struct csr *matrix, const struct attachments *attachments)
{
    struct csr columns = {0};
    starcg_status status = transpose(matrix, &columns);
    const struct variable variables[] = {
        {'A', matrix->rows, matrix->cols, matrix->starts[matrix->rows], matrix->parts, columns.values, &columns},
        attachments->rhs != NULL ? full_variable('b', attachments->rhs) : (struct variable){0},
        {0}};
    if (status == STARCG_OK)
        status = write_variables(path, variables);
    csr_free(&columns);
    return status;
}
