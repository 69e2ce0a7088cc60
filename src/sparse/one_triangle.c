#include "sparse/one_triangle.h"

#include "base/error.h"

enum side { BELOW, ABOVE, SIDES };

enum { LARGEST_BLOCK = 32 };

static bool has_image(const starcg_matrix *matrix, int64_t row, int64_t at)
{
    const int64_t column = matrix->csr.columns[at];
    const starcg_scalar value = csr_value(&matrix->csr, at), image = csr_entry(&matrix->csr, column, row);
    const bool foreign = column < own_range(matrix).begin || column >= own_range(matrix).end;
    return foreign || (value.re == image.re && (value.im == image.im || value.im == -image.im));
}

/* Whether a row's entries fill whole blocks of this size. */
static bool fills_blocks(const starcg_matrix *matrix, int64_t row, int64_t size)
{
    const int64_t first = matrix->csr.starts[row], length = matrix->csr.starts[row + 1] - first;
    bool fills = length % size == 0;
    for (int64_t i = 0; fills && i < length; i++)
        fills = global_index(map_of(matrix), matrix->csr.columns[first + i]) % size == i % size;
    return fills;
}

/* Sets each side's flag to 1 if it has a nonzero that a diagonal block of this size does not account for. */
static void find_sides(const starcg_matrix *matrix, int64_t size, double used[SIDES])
{
    const struct csr *const csr = &matrix->csr;
    used[BELOW] = used[ABOVE] = total_rows(matrix) % size != 0;
    for (int64_t row = 0; row < csr->rows && used[BELOW] + used[ABOVE] < SIDES; row++) {
        const int64_t block = global_index(map_of(matrix), row) / size;
        if (size > 1 && !fills_blocks(matrix, row, size))
            used[BELOW] = used[ABOVE] = 1;
        for (int64_t at = csr->starts[row]; at < csr->starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(csr, at);
            if (csr->columns[at] == row || (value.re == 0 && value.im == 0))
                continue;
            if (global_index(map_of(matrix), csr->columns[at]) / size != block)
                used[csr->columns[at] < row ? BELOW : ABOVE] = 1;
            else if (!has_image(matrix, row, at))
                used[BELOW] = used[ABOVE] = 1;
        }
    }
}

starcg_status find_one_triangle(const starcg_matrix *matrix, bool *one_triangle)
{
    double used[LARGEST_BLOCK * SIDES];
    for (int64_t size = 1; size <= LARGEST_BLOCK; size++)
        find_sides(matrix, size, used + (size - 1) * SIDES);
    TRY(ranks_combine(map_of(matrix)->ranks, used, LARGEST_BLOCK * SIDES, COMBINE_MAX));
    *one_triangle = false;
    for (int64_t i = 0; i < LARGEST_BLOCK; i++)
        *one_triangle = *one_triangle || used[i * SIDES + BELOW] != used[i * SIDES + ABOVE];
    return STARCG_OK;
}
