#include "precond/cholesky/singularity.h"

#include "base/memory.h"
#include "codelets/supernodal_solve.h"

/* A row's sum, or an eigenvalue of the matrix with a unit diagonal, is zero within so many roundings. */
static const double ZERO_ROUNDINGS = 8;

/* A pivot is an eigenvalue over the square of one entry of its unit eigenvector, so a null vector's can be far above
 * rounding. Below this one, the eigenvalue is found. */
static const double SUSPECT_PIVOT = 1e-6;

bool rows_sum_to_zero(const struct csr *matrix)
{
    for (int64_t row = 0; row < matrix->rows; row++) {
        double re = 0, im = 0, size = 0;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(matrix, at);
            re += value.re;
            im += value.im;
            size += fabs(value.re) + fabs(value.im);
        }
        if (!(fabs(re) + fabs(im) <= ZERO_ROUNDINGS * DBL_EPSILON * size) || isinf(size))
            return false;
    }
    return true;
}

/* Gives the pivot, which is 0 if any is not a number, and its column of L. */
static double least_pivot(const struct supernodes *l, int64_t *column)
{
    double least = INFINITY;
    for (int64_t node = 0; node < l->count; node++)
        for (int64_t j = 0; j < supernode_first(l, node + 1) - supernode_first(l, node); j++) {
            const double root = l->values[(l->value_starts[node] + j * (supernode_height(l, node) + 1)) * l->parts];
            if (!(root >= least)) {
                least = isnan(root) ? 0 : root;
                *column = supernode_first(l, node) + j;
            }
        }
    return least * least;
}

/* One step of inverse iteration, x = (L L')^-1 e for the unit vector of a row, has the Rayleigh quotient e'x / x'x. The
 * vector is zero on entry. */
static double rayleigh_quotient(struct supernodal_solve_call call, int64_t row, double *vector)
{
    const int32_t parts = call.factor->l.parts;
    const double *const weights = call.factor->weights;
    double square = 0;
    vector[row * parts] = 1 / weights[row];
    call.b = call.x = vector;
    supernodal_solve(&call);
    for (int64_t i = 0; i < call.shape.rows * parts; i++) {
        vector[i] /= weights[i / parts];
        square += vector[i] * vector[i];
    }
    return vector[row * parts] / square;
}

starcg_status factor_is_singular(const struct supernodal_factor *factor, int64_t rows, bool *singular)
{
    int64_t column = 0;
    const double pivot = least_pivot(&factor->l, &column);
    *singular = pivot <= ZERO_ROUNDINGS * DBL_EPSILON;
    if (*singular || pivot > SUSPECT_PIVOT)
        return STARCG_OK;
    const struct shape shape = {rows, 1, double_type(factor->l.parts)};
    double *const vector = allocate_zeroed(rows * factor->l.parts, sizeof *vector), *const work =
                                                                                        allocate(supernodal_solve_work(
                                                                                                     factor, shape),
                                                                                                 sizeof *work);
    const bool allocated = vector != NULL && work != NULL;
    if (allocated)
        *singular = !(rayleigh_quotient((struct supernodal_solve_call){.shape = shape, .factor = factor, .work = work},
                                        factor->order[column], vector) > ZERO_ROUNDINGS * DBL_EPSILON);
    free(vector);
    free(work);
    return allocated ? STARCG_OK : STARCG_NO_MEMORY;
}
