#include "sparse/curvature.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "sparse/distribute.h"
#include "sparse/row_sample.h"

enum { FEWEST_DIGITS = 4, MOST_DIGITS = 12, SAMPLED_ROWS = 256 };

static double magnitude(starcg_scalar value)
{
    return hypot(value.re, value.im);
}

starcg_status measure_curvature(const starcg_matrix *matrix, const struct diagonal *diagonal, starcg_type type,
                                const void *p, struct curvature *curvature)
{
    enum { ENERGY, TERMS, PRODUCT, LENGTH, SUMS };
    const struct csr *const csr = &matrix->csr;
    const double unit = 1 / sqrt(sqrt(diagonal->smallest) * sqrt(diagonal->largest)); /* keeps the sums in range */
    double sums[SUMS] = {0};
    void *whole = NULL;
    TRY(matrix_fetch(matrix));
    const starcg_status status = ghosted_vector(map_of(matrix), type, p, &whole);
    for (int64_t row = own_range(matrix).begin; status == STARCG_OK && row < own_range(matrix).end; row++) {
        const starcg_scalar own = vector_element(type, whole, row),
                            negated = csr_row_residual(csr, row, type, whole, (starcg_scalar){0, 0});
        const double root = sqrt(fabs(diagonal->values[row]));
        double terms = 0;
        for (int64_t at = csr->starts[row]; at < csr->starts[row + 1]; at++)
            terms += magnitude(csr_value(csr, at)) * magnitude(vector_element(type, whole, csr->columns[at]));
        sums[ENERGY] -= own.re * unit * (negated.re * unit) + own.im * unit * (negated.im * unit);
        sums[TERMS] += magnitude(own) * unit * (terms * unit);
        sums[PRODUCT] += pow(magnitude(negated) * unit / root, 2);
        sums[LENGTH] += pow(magnitude(own) * unit * root, 2);
    }
    if (whole != p)
        free(whole);
    TRY(status);
    TRY(ranks_combine(map_of(matrix)->ranks, sums, SUMS, COMBINE_SUM));
    *curvature = (struct curvature){(diagonal->negative ? -1 : 1) * sums[ENERGY] / sums[TERMS],
                                    sqrt(sums[PRODUCT] / sums[LENGTH])};
    return STARCG_OK;
}

/* The significant digits that the value needs; one more than the most if those will not do. */
static int32_t digits_of(double value)
{
    int32_t digits = 1;
    double shifted = value != 0 ? fabs(value) / pow(10, floor(log10(fabs(value)))) : 0;
    for (; digits <= MOST_DIGITS && fabs(shifted - round(shifted)) > 16 * DBL_EPSILON * shifted; digits++)
        shifted *= 10;
    return digits;
}

/* It looks at every row whose global index is a multiple of a stride, so that the ranks do not matter. */
starcg_status find_rounding_of_entries(const starcg_matrix *matrix, double *rounding)
{
    enum { DIGITS, NOT_FLOAT, FACTS };
    const struct index_map *const map = map_of(matrix);
    const int64_t stride = total_rows(matrix) / SAMPLED_ROWS | 1;
    int32_t rows[2 * SAMPLED_ROWS] = {0}, count = 0;
    double facts[FACTS] = {0};
    struct row_sample sample;
    for (int64_t row = (stride - map->first % stride) % stride; row < map->own; row += stride)
        rows[count++] = (int32_t)(map->below + row);
    const starcg_status status = sample_rows(matrix, rows, count, &sample);
    for (int32_t i = 0; status == STARCG_OK && i < count; i++)
        for (int64_t at = sampled_entries(&sample, i).begin * sample.csr.parts;
             at < sampled_entries(&sample, i).end * sample.csr.parts; at++) {
            const double value = sample.csr.values[at];
            facts[DIGITS] = fmax(facts[DIGITS], digits_of(value));
            facts[NOT_FLOAT] = facts[NOT_FLOAT] > 0 || fabs(value) > FLT_MAX || (float)value != value;
        }
    row_sample_free(&sample);
    TRY(status);
    TRY(ranks_combine(map_of(matrix)->ranks, facts, FACTS, COMBINE_MAX));
    *rounding = facts[DIGITS] < FEWEST_DIGITS ? 0
                                              : fmax(facts[DIGITS] <= MOST_DIGITS ? 5 * pow(10, -facts[DIGITS]) : 0,
                                                     facts[NOT_FLOAT] > 0 ? 0 : FLT_EPSILON);
    return STARCG_OK;
}
