/* starcg_matrix_number: the properties of a matrix, by name. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sparse/array.h"
#include "sparse/gpu_rows.h"
#include "sparse/symmetry.h"

static double frobenius_norm(const struct csr *matrix)
{
    const int64_t count = matrix->starts[matrix->rows] * matrix->parts;
    double largest = 0, sum = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(matrix->values[i]) > largest ? fabs(matrix->values[i]) : largest;
    for (int64_t i = 0; i < count && largest > 0; i++)
        sum += (matrix->values[i] / largest) * (matrix->values[i] / largest);
    return largest * sqrt(sum);
}

static starcg_status is_symmetric(const starcg_matrix *matrix, double *value)
{
    double *const diagonal = diagonal_of(&matrix->csr);
    if (diagonal == NULL)
        return STARCG_NO_MEMORY;
    *value = matrix->csr.rows == matrix->csr.cols &&
             !first_asymmetry(&matrix->csr, map_of(matrix), (struct mirror_test){true, diagonal, NULL}).found;
    free(diagonal);
    return STARCG_OK;
}

static starcg_status is_symmetric_on_gpu(const struct gpu_rows *rows, double *value)
{
    int64_t fault = -1;
    bool exact = false;
    TRY(gpu_rows_compare_mirrors(rows, true, &fault, &exact));
    *value = fault < 0;
    return STARCG_OK;
}

/* The least (sign 1) or greatest (sign -1) row length or diagonal entry; 0 if there is none. */
static double extreme(const struct csr *matrix, bool of_diagonal, double sign)
{
    const int64_t count = of_diagonal ? min64(matrix->rows, matrix->cols) : matrix->rows;
    double found = 0;
    for (int64_t row = 0; row < count; row++) {
        const double value =
            of_diagonal ? csr_entry(matrix, row, row).re : (double)(matrix->starts[row + 1] - matrix->starts[row]);
        found = row == 0 || sign * value < sign * found ? value : found;
    }
    return found;
}

starcg_status starcg_matrix_number(const starcg_matrix *matrix, const char *name, double *value)
{
    REQUIRE(matrix && name && value);
    const int32_t range = find_choice("min_row_length|max_row_length|min_diagonal|max_diagonal", name);
    const struct csr *const csr = &matrix->csr;
    const struct attachments *const attached = &matrix->attachments;
    if (strcmp(name, "symmetric") == 0 && matrix->is_only_on_gpu && csr->rows == csr->cols)
        return is_symmetric_on_gpu(matrix->on_gpu, value);
    if (find_choice("rows|cols|first_row|own_rows|complex|matrix_free|rhs_columns|coordinate_columns|"
                    "rhs_unclear|dofs_per_node",
                    name) < 0)
        TRY(find_choice("nonzeros|own_nonzeros", name) >= 0 ? matrix_check_stored(matrix) : matrix_check_whole(matrix));
    if (strcmp(name, "symmetric") == 0)
        return is_symmetric(matrix, value);
    if (range >= 0 || strcmp(name, "frobenius_norm") == 0) {
        *value = range >= 0 ? extreme(csr, range >= 2, range % 2 ? -1 : 1) : frobenius_norm(csr);
        return STARCG_OK;
    }
    const int64_t entries = csr->starts != NULL ? csr->starts[csr->rows] : 0;
    const struct named_number table[] = {
        {"rows", (double)total_rows(matrix)},
        {"cols", (double)(matrix->distribution.collective ? total_rows(matrix) : csr->cols)},
        {"nonzeros", (double)matrix->distribution.total_entries},
        {"first_row", (double)map_of(matrix)->first},
        {"own_rows", (double)own_rows(matrix)},
        {"own_nonzeros", (double)entries},
        {"matrix_free", matrix->matrix_free != NULL},
        {"complex", csr->parts == 2},
        {"pattern", attached->pattern},
        {"rhs_columns", attached->rhs != NULL ? (double)attached->rhs->columns : 0},
        {"coordinate_columns", attached->coordinates != NULL ? (double)attached->coordinates->columns : 0},
        {"rhs_unclear", attached->rhs_problem[0] != '\0'},
        {"dofs_per_node", attached->node_size},
        {NULL, 0},
    };
    return find_number(table, name, value);
}
