/* The quick comparison of a matrix with its conjugate transpose, against a linear search for each entry's image. */
#include <math.h>
#include <stdlib.h>

#include "sparse/symmetry.h"
#include "tests/support/tap.h"

enum flaw { NO_FLAW, ROUNDED, WRONG_VALUE, NOT_FINITE, TINY_WITHOUT_IMAGE, MOVED, FLAWS };

/* Rows are coupled at `width` distances, the longest of which cross the stretches of the threads. */
static struct csr flawed_matrix(int64_t rows, int32_t width, int32_t parts, enum flaw flaw)
{
    struct csr a;
    MUST(csr_create(rows, rows, parts, &a));
    for (int64_t row = 0; row < rows; row++)
        a.starts[row + 1] = 2 * width + 1;
    MUST(csr_allocate_entries(&a));
    for (int64_t row = 0, at = 0; row < rows; a.starts[++row] = at)
        for (int64_t k = -width; k <= width; k++) {
            const int64_t column = row + 2 * k * llabs(k) * (rows / 500), key = (row + column) / 2 + 7 * llabs(k);
            if (column < 0 || column >= rows || (k != 0 && key % 5 == 0))
                continue;
            a.columns[at] = (int32_t)column;
            a.values[at * parts] = k == 0 ? 30 : sin((double)key) * (flaw == ROUNDED ? 1 + 1e-9 * random_real() : 1);
            if (parts == 2)
                a.values[2 * at + 1] = (double)k * cos((double)key);
            at++;
        }
    return a;
}

static int64_t plain_find(const struct csr *a, int64_t row, int64_t column)
{
    for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        if (a->columns[at] == column)
            return at;
    return -1;
}

/* The columns of a row are at least two apart, so a moved entry keeps them in order. */
static void add_flaw(struct csr *a, enum flaw flaw)
{
    int64_t row = 0, at = 0;
    do {
        row = random_below(a->rows);
        at = a->starts[row] + random_below(a->starts[row + 1] - a->starts[row]);
    } while (a->columns[at] == row || a->columns[at] == 0);
    double *const value = a->values + at * a->parts;
    if (flaw == TINY_WITHOUT_IMAGE) {
        double *const image = a->values + plain_find(a, a->columns[at], row) * a->parts;
        value[0] = value[a->parts - 1] = image[0] = image[a->parts - 1] = 1e-20;
    }
    a->columns[at] -= flaw == TINY_WITHOUT_IMAGE || flaw == MOVED;
    value[a->parts - 1] += flaw == WRONG_VALUE ? 1e-3 : flaw == NOT_FINITE ? NAN : 0;
}

/* The largest difference between an entry and its image; infinite if one is not a number. */
static double plain_gap(const struct csr *a, bool *same_pattern)
{
    double most = 0;
    *same_pattern = true;
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++) {
            const int64_t image = plain_find(a, a->columns[at], row);
            const starcg_scalar value = csr_value(a, at),
                                other = image >= 0 ? csr_value(a, image) : (starcg_scalar){0, 0};
            const double gap = hypot(value.re - other.re, value.im + other.im);
            most = isnan(gap) ? INFINITY : fmax(most, gap);
            *same_pattern = *same_pattern && image >= 0;
        }
    return most;
}

/* Only a pattern that is not symmetric may leave a close match in doubt. */
static bool agrees(int64_t rows, int32_t width, int32_t parts, enum flaw flaw)
{
    struct csr a = flawed_matrix(rows, width, parts, flaw);
    bool same_pattern = true;
    add_flaw(&a, flaw);
    double *const diagonal = diagonal_of(&a);
    const double gap = plain_gap(&a, &same_pattern);
    const enum mirror_match match = match_mirror_images(&a, (struct range){0, rows}, diagonal);
    const bool exact = is_exactly_hermitian(&a);
    free(diagonal);
    csr_free(&a);
    EXPECT((flaw == NO_FLAW) == (gap == 0 && same_pattern));
    EXPECT(exact == (flaw == NO_FLAW) && exact == (match == MATCH_EXACT));
    EXPECT(gap <= 1e-5 * 30 ? match != MATCH_IN_DOUBT || !same_pattern : match == MATCH_IN_DOUBT);
    return true;
}

int main(void)
{
    static const char *const names[FLAWS] = {"no flaw", "rounding in every entry",       "one wrong value",
                                             "one NaN", "a tiny entry without an image", "a moved entry"};
    random_seed(1);
    for (enum flaw flaw = NO_FLAW; flaw < FLAWS; flaw++) {
        bool passed = true;
        for (int32_t trial = 0; trial < 24; trial++)
            passed = passed &&
                     agrees(trial < 4 ? 40000 : 500 + random_below(1000), trial % 2 ? 3 : 12, 1 + trial / 2 % 2, flaw);
        tap_result(passed, "%s, in short and long rows, real and complex", names[flaw]);
    }
    return tap_done();
}
