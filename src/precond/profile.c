#include "precond/profile.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernel/setup/rows.h"
#include "sparse/row_sample.h"

enum { SAMPLE = 500, BALLS = 3, BALL = 4096, INNER_SHARE = 8 };

/* Rows that sum to more of their diagonal bound the condition, and Jacobi then needs only a few hundred iterations. */
static const double NEARLY_ZERO = 1e-3;

static const double NEARLY_ALL = 0.8;

/* A sample would miss the hubs, so this reads all row starts. */
static double skew_of(const starcg_matrix *matrix)
{
    const int64_t *const starts = matrix->csr.starts + own_range(matrix).begin, rows = own_rows(matrix);
    double squares = 0;
    for (int64_t row = 0; row < rows; row++)
        squares += (double)((starts[row + 1] - starts[row]) * (starts[row + 1] - starts[row]));
    return squares > 0 ? squares * (double)rows / pow((double)(starts[rows] - starts[0]), 2) : 1;
}

starcg_status find_profile(const starcg_matrix *matrix, const double *diagonal, struct profile *profile)
{
    int32_t rows[SAMPLE];
    const int64_t count = spread_rows(matrix, SAMPLE, rows);
    int64_t annulling = 0, diffusive = 0, stiff = 0;
    double squares = 0; /* of the strengths; with the diagonal, they make the trace of (D^-1 A)^2 */
    struct row_sample sample;
    const starcg_status status = sample_rows(matrix, rows, count, &sample);
    for (int64_t i = 0; status == STARCG_OK && i < count; i++) {
        const int64_t row = rows[i];
        double sum = 0, strengths = 0, negative = 0;
        for (int64_t at = sampled_entries(&sample, i).begin; at < sampled_entries(&sample, i).end; at++) {
            const starcg_scalar value = csr_value(&sample.csr, at);
            const double size = sample.csr.columns[at] != row ? hypot(value.re, value.im) / fabs(diagonal[row]) : 0,
                         strength = size * sqrt(fabs(diagonal[row] / diagonal[sample.csr.columns[at]]));
            sum += value.re / diagonal[row];
            strengths += strength;
            squares += strength * strength;
            negative += value.re / diagonal[row] < 0 ? strength : 0;
        }
        annulling += fabs(sum) < NEARLY_ZERO;
        diffusive += negative > NEARLY_ALL * strengths;
        stiff += strengths > 2 && 4 * negative > strengths;
    }
    row_sample_free(&sample);
    *profile = (struct profile){(double)annulling / (double)count, (double)diffusive / (double)count,
                                (double)stiff / (double)count, skew_of(matrix), squares / (double)count};
    return status;
}

/* Searches breadth first for up to `size` rows, which it marks. The radius of a ball counts its last shell in part. */
static double side_around(const starcg_matrix *matrix, int32_t centre, int32_t size, uint8_t *marks, uint8_t mark)
{
    int32_t found[BALL] = {centre}, count = 1, depth = 0;
    double inner = 0, outer = 0;
    marks[centre] = mark;
    for (int32_t first = 0, end = 1; first < end && count < size; first = end, end = count, depth++)
        for (int32_t next = first; next < end && count < size; next++) {
            for (int64_t at = matrix->csr.starts[found[next]]; at < matrix->csr.starts[found[next] + 1] && count < size;
                 at++)
                if (marks[matrix->csr.columns[at]] != mark)
                    marks[found[count++] = matrix->csr.columns[at]] = mark;
            outer = depth + 0.5 + (double)(next + 1 - first) / (end - first);
            inner = inner == 0 && count * INNER_SHARE >= size ? outer : inner;
        }
    return count < size
               ? outer
               : outer * pow((double)total_rows(matrix) / size, fmin(1, log(outer / inner) / log(INNER_SHARE)));
}

double estimate_side(const starcg_matrix *matrix)
{
    const int32_t size = (int32_t)min64(BALL, own_rows(matrix) / 4);
    uint8_t *const marks =
        size >= INNER_SHARE && matrix->on_gpu == NULL ? allocate_zeroed(matrix->csr.rows, sizeof *marks) : NULL;
    double sides[BALLS] = {0};
    for (int32_t i = 0; marks != NULL && i < BALLS; i++)
        sides[i] = side_around(matrix, (int32_t)(own_range(matrix).begin + scrambled(i) % own_rows(matrix)), size,
                               marks, (uint8_t)(i + 1));
    free(marks);
    return fmax(fmin(sides[0], sides[1]), fmin(fmax(sides[0], sides[1]), sides[2]));
}
