/* The formats that vectors are written in. Seventeen digits give every double back. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "io/array.h"
#include "io/output.h"
#include "kernel/kernel.h"

enum { PETSC_VECTOR_CLASS = 1211214, NPY_PREAMBLE = 10, NPY_ALIGNMENT = 64 };

static void write_matrix_market(FILE *file, const void *content)
{
    const starcg_array *const array = content;
    const bool is_complex = type_is_complex(array->type);
    fprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
            is_complex ? "complex" : "real", array->rows, array->columns);
    for (int64_t i = 0; i < array->rows * array->columns && !ferror(file); i++)
        if (is_complex)
            fprintf(file, "%.17g %.17g\n", array->values[2 * i], array->values[2 * i + 1]);
        else
            fprintf(file, "%.17g\n", array->values[i]);
}

/* A line for each row. A complex number is written as Python reads it: 1+2j. */
static void write_table(FILE *file, const starcg_array *array, char separator)
{
    const int32_t parts = type_parts(array->type);
    for (int64_t row = 0; row < array->rows && !ferror(file); row++)
        for (int64_t column = 0; column < array->columns; column++) {
            const double *const value = array->values + (column * array->rows + row) * parts;
            fprintf(file, "%.17g", value[0]);
            if (parts == 2)
                fprintf(file, "%+.17gj", value[1]);
            fputc(column + 1 < array->columns ? separator : '\n', file);
        }
}

static void write_text(FILE *file, const void *content)
{
    write_table(file, content, ' ');
}

static void write_csv(FILE *file, const void *content)
{
    write_table(file, content, ',');
}

static void write_npy(FILE *file, const void *content)
{
    const starcg_array *const array = content;
    char header[192], columns[24] = "";
    if (array->columns != 1)
        snprintf(columns, sizeof columns, " %" PRId64, array->columns);
    const int length =
        snprintf(header, sizeof header, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
                 __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', type_is_complex(array->type) ? "c16" : "f8",
                 array->columns != 1 ? "True" : "False", array->rows, columns);
    const int padded = (int)divide_up(NPY_PREAMBLE + length + 1, NPY_ALIGNMENT) * NPY_ALIGNMENT - NPY_PREAMBLE;
    fprintf(file, "\223NUMPY%c%c%c%c%-*s\n", 1, 0, padded % 256, padded / 256, padded - 1, header);
    fwrite(array->values, type_size(array->type), (size_t)(array->rows * array->columns), file);
}

static void write_big_endian(FILE *file, uint64_t bits, int32_t bytes)
{
    while (bytes-- > 0)
        putc_unlocked((int)(bits >> 8 * bytes & 255), file);
}

/* A Vec for each column, with 32-bit sizes. */
static void write_petsc(FILE *file, const void *content)
{
    const starcg_array *const array = content;
    const int64_t count = array->rows * type_parts(array->type);
    for (int64_t column = 0; column < array->columns; column++) {
        write_big_endian(file, PETSC_VECTOR_CLASS, 4);
        write_big_endian(file, (uint64_t)array->rows, 4);
        for (int64_t i = 0; i < count; i++) {
            uint64_t bits = 0;
            memcpy(&bits, &array->values[column * count + i], sizeof bits);
            write_big_endian(file, bits, 8);
        }
    }
}

starcg_status starcg_array_write(const starcg_array *array, const char *path)
{
    static const struct {
        const char *extension;
        writer_function *writer;
    } formats[] = {{".txt", write_text}, {".csv", write_csv}, {".npy", write_npy}, {".petsc", write_petsc}};
    REQUIRE(array && path);
    const char *const extension = strrchr(path, '.');
    for (size_t i = 0; extension != NULL && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return write_output(path, formats[i].writer, array);
    return write_output(path, write_matrix_market, array);
}
