/* The arithmetic on a hard system, in quadruple precision where that matters. */
#include <float.h>
#include <math.h>
#include <stddef.h>

#include "tests/support/hard_systems.h"
#include "tests/support/tap.h"

#if LDBL_MANT_DIG >= 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

double hard_dot(const struct hard_system *s, const double *u, const double *v)
{
    double sum = 0;
    for (int32_t row = 0; row < s->rows; row++)
        sum += u[row] * v[row];
    return sum;
}

static void remove_nullspace(const struct hard_system *s, double *v)
{
    for (int32_t k = 0; k < s->nullity; k++) {
        const double along = hard_dot(s, s->null_vectors[k], v);
        for (int32_t row = 0; row < s->rows; row++)
            v[row] -= along * s->null_vectors[k][row];
    }
}

void adopt_null_vector(struct hard_system *s)
{
    double *const v = s->null_vectors[s->nullity];
    remove_nullspace(s, v);
    const double norm = sqrt(hard_dot(s, v, v));
    for (int32_t row = 0; row < s->rows; row++)
        v[row] /= norm;
    s->nullity++;
}

void multiply_into_b(struct hard_system *s)
{
    for (int32_t row = 0; row < s->rows; row++) {
        quad sum = 0;
        EACH_IN_BAND (s, row, column)
            sum += (quad)AT(s->band, row, column) * s->x[column];
        s->b[row] = (double)sum;
    }
}

/* L and U of Gaussian elimination within the band. */
static quad factors[MOST_ROWS][2 * HALF_BAND + 1];

/* The signs of the pivots are those of the eigenvalues. */
static void factorise(struct hard_system *s)
{
    for (int32_t row = 0; row < s->rows; row++)
        EACH_IN_BAND (s, row, column)
            AT(factors, row, column) = AT(s->band, row, column);
    for (int32_t pivot = 0; pivot < s->rows; pivot++) {
        int32_t end = pivot + HALF_BAND < s->rows ? pivot + HALF_BAND : s->rows - 1;
        while (end > pivot && AT(factors, pivot, end) == 0 && AT(factors, end, pivot) == 0)
            end--;
        s->indefinite = s->indefinite || AT(factors, pivot, pivot) <= 0;
        if (AT(factors, pivot, pivot) == 0) /* rounding can leave a matrix exactly singular */
            AT(factors, pivot, pivot) = 1e-20;
        for (int32_t row = pivot + 1; row <= end; row++) {
            const quad multiple = AT(factors, row, pivot) /= AT(factors, pivot, pivot);
            for (int32_t column = pivot + 1; multiple != 0 && column <= end; column++)
                AT(factors, row, column) -= multiple * AT(factors, pivot, column);
        }
    }
}

static void substitute(const struct hard_system *s, const double *b, double *x)
{
    quad y[MOST_ROWS];
    for (int32_t row = 0; row < s->rows; row++) {
        y[row] = b[row];
        EACH_IN_BAND (s, row, column)
            if (column < row && AT(factors, row, column) != 0)
                y[row] -= AT(factors, row, column) * y[column];
    }
    for (int32_t row = s->rows - 1; row >= 0; row--) {
        EACH_IN_BAND (s, row, column)
            if (column > row && AT(factors, row, column) != 0)
                y[row] -= AT(factors, row, column) * y[column];
        x[row] = (double)(y[row] /= AT(factors, row, row));
    }
}

/* Rounding turns the null vectors a little. Inverse iteration finds them again. */
void solve_exactly(struct hard_system *s)
{
    const int32_t nullity = s->nullity;
    factorise(s);
    substitute(s, s->b, s->x);
    for (int32_t round = 0; round < 4; round++)
        for (s->nullity = 0; s->nullity < nullity;) {
            substitute(s, s->null_vectors[s->nullity], s->null_vectors[s->nullity]);
            adopt_null_vector(s);
        }
}

starcg_matrix *matrix_of(const struct hard_system *s)
{
    static int32_t rows[MOST_ROWS * 24], columns[MOST_ROWS * 24];
    static double values[MOST_ROWS * 24];
    starcg_matrix *matrix = NULL;
    int64_t count = 0;
    for (int32_t row = 0; row < s->rows; row++)
        EACH_IN_BAND (s, row, column)
            if (AT(s->band, row, column) != 0) {
                rows[count] = row, columns[count] = column;
                values[count++] = AT(s->band, row, column);
            }
    MUST(starcg_matrix_from_coo(s->rows, s->rows, count, rows, columns, STARCG_DOUBLE, values, 0, &matrix));
    return matrix;
}

double true_error(const struct hard_system *s, const double *x, bool whole)
{
    double error[MOST_ROWS];
    for (int32_t row = 0; row < s->rows; row++)
        error[row] = x[row] - s->x[row];
    if (!whole)
        remove_nullspace(s, error);
    return sqrt(hard_dot(s, error, error) / hard_dot(s, x, x));
}

double true_residual(const struct hard_system *s, const double *x)
{
    double r[MOST_ROWS];
    for (int32_t row = 0; row < s->rows; row++) {
        quad sum = s->b[row];
        EACH_IN_BAND (s, row, column)
            if (AT(s->band, row, column) != 0)
                sum -= (quad)AT(s->band, row, column) * x[column];
        r[row] = (double)sum;
    }
    return sqrt(hard_dot(s, r, r) / hard_dot(s, s->b, s->b));
}

double residual_floor(const struct hard_system *s, double epsilon)
{
    double plain = 0, scaled = 0, scaled_b = 0;
    for (int32_t row = 0; row < s->rows; row++) {
        double terms = 0;
        EACH_IN_BAND (s, row, column)
            terms += fabs(AT(s->band, row, column) * s->x[column]);
        plain += terms * terms;
        scaled += pow(terms / AT(s->band, row, row), 2);
        scaled_b += pow(s->b[row] / AT(s->band, row, row), 2);
    }
    return epsilon * sqrt(fmax(plain / hard_dot(s, s->b, s->b), scaled / scaled_b));
}
