#include "precond/profile.h"

#include "kernel/setup/rows.h"

enum { SAMPLE = 500 };

/* Rows that sum to more of their diagonal bound the condition, and Jacobi then needs only a few hundred iterations. */
static const double NEARLY_ZERO = 1e-3;

struct profile profile_of(const starcg_matrix *matrix, const double *diagonal)
{
    const int64_t count = min64(SAMPLE, matrix->rows);
    int64_t diffusive = 0, stiff = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = i * matrix->rows / count + scrambled(i) % (matrix->rows / count);
        double sum = 0, sizes = 0, strengths = 0, negative = 0;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) {
            const struct entry value = csr_value(matrix, at);
            const double size = matrix->columns[at] != row ? hypot(value.re, value.im) / fabs(diagonal[row]) : 0,
                         strength = size * sqrt(fabs(diagonal[row] / diagonal[matrix->columns[at]]));
            sum += value.re / diagonal[row];
            sizes += size;
            strengths += strength;
            negative += value.re / diagonal[row] < 0 ? strength : 0;
        }
        diffusive += fabs(sum) < NEARLY_ZERO && sizes <= 2;
        stiff += strengths > 2 && 4 * negative > strengths;
    }
    return (struct profile){(double)diffusive / (double)count, (double)stiff / (double)count};
}
