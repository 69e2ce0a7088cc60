#include "sparse/array.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

starcg_status starcg_array_create(starcg_type type, int64_t rows, int64_t columns, starcg_array **array)
{
    REQUIRE(array);
    *array = NULL;
    if (type != STARCG_DOUBLE && type != STARCG_COMPLEX_DOUBLE)
        return FAIL(STARCG_INVALID, "an array holds double or complex double");
    if (rows < 0 || columns < 0 || (columns > 0 && rows > INT64_MAX / columns))
        return FAIL(STARCG_INVALID,
                    "an array's rows and columns must be 0 or more, and their product must fit 64 bits");
    double *const values = allocate_zeroed(rows * columns, type_size(type));
    *array = values != NULL ? allocate(1, sizeof **array) : NULL;
    if (*array == NULL) {
        free(values);
        return STARCG_NO_MEMORY;
    }
    **array = (starcg_array){type, rows, columns, values};
    return STARCG_OK;
}

void *starcg_array_data(starcg_array *array, starcg_type *type, int64_t *rows, int64_t *columns)
{
    if (array == NULL)
        return NULL;
    if (type != NULL)
        *type = array->type;
    if (rows != NULL)
        *rows = array->rows;
    if (columns != NULL)
        *columns = array->columns;
    return array->values;
}

void starcg_array_free(starcg_array *array)
{
    if (array != NULL)
        free(array->values);
    free(array);
}

starcg_status array_to_entries(const starcg_array *array, struct triplets *entries)
{
    *entries = (struct triplets){.rows = array->rows, .cols = array->columns, .parts = type_parts(array->type)};
    for (int64_t i = 0; i < array->rows * array->columns; i++) {
        const starcg_scalar value = vector_element(array->type, array->values, i);
        if (value.re != 0 || value.im != 0)
            TRY(triplets_add(entries, i % array->rows, i / array->rows, value));
    }
    return STARCG_OK;
}

starcg_status array_to_csr(const starcg_array *array, struct csr *matrix)
{
    struct triplets entries;
    starcg_status status = array_to_entries(array, &entries);
    if (status == STARCG_OK)
        status = assemble_csr(&entries, matrix);
    triplets_free(&entries);
    return status;
}

starcg_status csr_to_array(const struct csr *matrix, starcg_array **array)
{
    TRY(starcg_array_create(double_type(matrix->parts), matrix->rows, matrix->cols, array));
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            set_vector_element((*array)->type, (*array)->values, matrix->columns[at] * matrix->rows + row,
                               csr_value(matrix, at));
    return STARCG_OK;
}

struct copying {
    const double *from;
    double *to;
};

static void copy_range(void *context, int64_t begin, int64_t end)
{
    const struct copying *const copying = context;
    memcpy(copying->to + begin, copying->from + begin, (size_t)(end - begin) * sizeof(double));
}

starcg_status array_copy(const starcg_array *array, starcg_array **copy)
{
    const int64_t count = array->rows * array->columns * type_parts(array->type);
    double *const values = allocate(count, sizeof *values);
    if ((*copy = values != NULL ? allocate(1, sizeof **copy) : NULL) == NULL) {
        free(values);
        return STARCG_NO_MEMORY;
    }
    parallel_for(count, HUGE_PAGE / sizeof *values, copy_range, &(struct copying){array->values, values});
    **copy = (starcg_array){array->type, array->rows, array->columns, values};
    return STARCG_OK;
}
