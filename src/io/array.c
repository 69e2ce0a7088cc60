#include "io/array.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "kernel/kernel.h"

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
