/* The holds of chains of springs, whose weakest link is known. */
#include "sparse/holds.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/device.h"
#include "sparse/gpu_rows.h"
#include "tests/support/tap.h"

/* Enough for several threads. */
enum { ROWS = 100000, MIDDLE = ROWS / 2 };

static double springs[ROWS + 1], units[ROWS];

static void reset(void)
{
    for (int32_t i = 0; i <= ROWS; i++)
        springs[i] = 1 + random_real() / 2;
    for (int32_t i = 0; i < ROWS; i++)
        units[i] = 1;
}

static int32_t differing_on_gpu;

static void compare_with_gpu(const starcg_matrix *matrix, const struct diagonal *diagonal, const struct holds *holds)
{
    struct gpu_rows *rows = NULL;
    struct holds found;
    MUST(gpu_rows_upload(&matrix->csr, 0, &rows));
    MUST(find_holds(matrix, diagonal, rows, -1, &found));
    bool same = found.known && found.contrast == holds->contrast;
    for (int32_t row = 0; same && holds->values != NULL && row < ROWS; row++)
        same = found.values[row] == holds->values[row];
    differing_on_gpu += !same;
    holds_free(&found);
    gpu_rows_release(rows);
}

/* Spring i lies before row i, and the two at the ends go to the ground. */
static struct holds holds_of_chain(void)
{
    static int32_t rows[3 * ROWS], columns[3 * ROWS];
    static double values[3 * ROWS];
    starcg_matrix *matrix = NULL;
    struct diagonal diagonal;
    struct holds holds;
    int64_t count = 0;
    for (int32_t i = 0; i < ROWS; i++)
        for (int32_t j = i > 0 ? i - 1 : 0; j <= i + 1 && j < ROWS; j++) {
            rows[count] = i, columns[count] = j;
            values[count++] = units[i] * units[j] * (j == i ? springs[i] + springs[i + 1] : -springs[j > i ? j : i]);
        }
    MUST(starcg_matrix_from_coo(ROWS, ROWS, count, rows, columns, STARCG_DOUBLE, values, 0, &matrix));
    MUST(survey_matrix(matrix, NULL, &diagonal));
    MUST(find_holds(matrix, &diagonal, NULL, -1, &holds));
    if (gpu_count() > 0)
        compare_with_gpu(matrix, &diagonal, &holds);
    diagonal_free(&diagonal);
    starcg_matrix_free(matrix);
    return holds;
}

static bool all_firm(void)
{
    const struct holds holds = holds_of_chain();
    return holds.known && holds.contrast == 0 && holds.values == NULL;
}

/* In the middle alone, within a factor of 16. */
static bool weakly_held(double hold, double contrast)
{
    struct holds holds = holds_of_chain();
    EXPECT(holds.values != NULL && isinf(holds.values[10]) && isinf(holds.values[ROWS - 10]));
    EXPECT(fabs(log2(holds.values[MIDDLE] / hold)) < 4 && fabs(log2(holds.contrast / contrast)) < 4);
    holds_free(&holds);
    return true;
}

int main(void)
{
    random_seed(1);
    reset();
    tap_result(all_firm(), "a plain chain is firmly held");
    springs[0] = 1e30;
    tap_result(all_firm(), "and so it is by a penalty at its end");
    springs[0] = springs[ROWS] = 0;
    tap_result(all_firm(), "a floating one hides no error");

    reset();
    for (int32_t i = 0; i < ROWS; i++)
        units[i] = pow(10, 6 * random_real());
    tap_result(all_firm(), "units alone are no contrast");

    reset();
    springs[MIDDLE] = 1e9;
    tap_result(weakly_held(1, 1e9), "a penalty tie is held by its neighbours");
    units[MIDDLE] = -0.6;
    tap_result(weakly_held(1, 1e9), "also if it is inclined");

    reset();
    springs[MIDDLE - 20000] = springs[MIDDLE + 20000] = 1e-8;
    tap_result(weakly_held(1e-8, 1e8), "a part between two cracks is held by them");

    reset();
    for (int32_t i = -40; i <= 40; i++)
        springs[MIDDLE + i] *= pow(10, 10 - abs(i) / 4.0);
    tap_result(weakly_held(1, 1e10), "a contrast that comes in small steps is found too");
    if (gpu_count() > 0)
        tap_result(differing_on_gpu == 0, "a GPU finds the same holds");
    else
        tap_skip("a GPU finds the same holds", "no GPU");
    return tap_done();
}
