#include "sparse/row_scaling.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 4096 };

/* It leaves room for entries that were printed with six digits. Weights that span more are those of convection. */
static const double TOLERANCE = 1e-3, WIDEST_SPAN = 1e12;

/* A breadth-first search gives each row the weight w_j = w_i a_ij / a_ji, and every other path must agree. */
static bool weights_agree(const starcg_matrix *matrix, int32_t *queue, double *weights)
{
    const struct csr *const csr = &matrix->csr;
    weights[queue[0]] = 1;
    for (int32_t next = 0, count = 1; next < count; next++)
        for (int64_t at = csr->starts[queue[next]]; at < csr->starts[queue[next] + 1]; at++) {
            const int32_t row = queue[next], column = csr->columns[at];
            if (!index_map_owns(map_of(matrix), column) || csr_value(csr, at).re == 0 ||
                csr->starts[column + 1] - csr->starts[column] == 1) /* a Dirichlet row */
                continue;
            const double weight = weights[row] * (csr_value(csr, at).re / csr_entry(csr, column, row).re);
            if (!(weight < WIDEST_SPAN && weight * WIDEST_SPAN > 1) ||
                (weights[column] > 0 && fabs(weight - weights[column]) > TOLERANCE * weight))
                return false;
            if (weights[column] == 0 && count < MOST_ROWS)
                weights[queue[count++] = column] = weight;
        }
    return true;
}

bool has_scaled_rows(const starcg_matrix *matrix, int64_t around)
{
    int32_t queue[MOST_ROWS] = {(int32_t)around};
    double *const weights = calloc((size_t)matrix->csr.rows, sizeof *weights);
    const bool scaled = weights != NULL && weights_agree(matrix, queue, weights);
    free(weights);
    return scaled;
}
