#include "sparse/empty_rows.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"

static bool is_empty(const starcg_matrix *matrix, int64_t row)
{
    for (int64_t at = matrix->csr.starts[row]; at < matrix->csr.starts[row + 1]; at++)
        if (!is_zero(csr_value(&matrix->csr, at)))
            return false;
    return index_map_owns(map_of(matrix), row);
}

/* The new entry is the diagonal's largest, which widens no range. Zeros that an empty row stores are dropped. */
static starcg_status copy_filled(const starcg_matrix *matrix, double entry, struct csr *copy)
{
    const struct csr *const csr = &matrix->csr;
    TRY(csr_create(csr->rows, csr->cols, csr->parts, copy));
    for (int64_t row = 0; row < csr->rows; row++)
        copy->starts[row + 1] = is_empty(matrix, row) ? 1 : csr->starts[row + 1] - csr->starts[row];
    TRY(csr_allocate_entries(copy));
    for (int64_t row = 0; row < csr->rows; row++) {
        const bool empty = is_empty(matrix, row);
        if (empty)
            csr_put(copy, copy->starts[row], (int32_t)row, (starcg_scalar){entry, 0});
        for (int64_t at = csr->starts[row]; !empty && at < csr->starts[row + 1]; at++)
            csr_put(copy, copy->starts[row] + at - csr->starts[row], csr->columns[at], csr_value(csr, at));
    }
    return STARCG_OK;
}

starcg_status fill_empty_rows(starcg_matrix *matrix, starcg_matrix **filled)
{
    enum { ANY, POSITIVE, NEGATIVE, FACTS };
    double facts[FACTS] = {0};
    struct csr copy = {0};
    *filled = NULL;
    for (int64_t row = own_range(matrix).begin; row < own_range(matrix).end; row++) {
        const double own = csr_entry(&matrix->csr, row, row).re;
        facts[ANY] = facts[ANY] > 0 || (own == 0 && is_empty(matrix, row));
        facts[own > 0 ? POSITIVE : NEGATIVE] = fmax(facts[own > 0 ? POSITIVE : NEGATIVE], fabs(own));
    }
    TRY(ranks_combine(map_of(matrix)->ranks, facts, FACTS, COMBINE_MAX));
    const double entry = facts[POSITIVE] >= facts[NEGATIVE] ? facts[POSITIVE] : -facts[NEGATIVE];
    if (facts[ANY] == 0 || entry == 0)
        return STARCG_OK;
    const starcg_status status = copy_filled(matrix, entry, &copy);
    if (status == STARCG_OK)
        return matrix_with_entries(matrix, copy, filled);
    csr_free(&copy);
    return status;
}

starcg_status check_empty_rows(const starcg_matrix *matrix, starcg_type type, const void *b, int64_t column)
{
    for (int64_t row = 0; row < own_rows(matrix); row++)
        if (!is_zero(vector_element(type, b, row)) && is_empty(matrix, own_range(matrix).begin + row))
            return FAIL(STARCG_INVALID,
                        "row %" PRId64 " of the matrix is empty, but column %" PRId64
                        " of b is not zero there, so there is no solution; connect that unknown, or remove its load",
                        map_of(matrix)->first + row + 1, column + 1);
    return STARCG_OK;
}
