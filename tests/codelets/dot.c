#include <math.h>

#include "tests/support/trial.h"

/* The order of kernel/sums.h, for real vectors. */
static double ordered_dot(struct trial *trial, const wide *x, const wide *y, int64_t rows)
{
    double *const chunks = scratch(trial, rows / 256 + 1, sizeof *chunks);
    int64_t count = 0;
    for (int64_t first = 0; first < rows; first += 256) {
        double lanes[32] = {0};
        for (int64_t i = first; i < rows && i < first + 256; i++)
            lanes[i % 32] += (double)creall(x[i]) * (double)creall(y[i]);
        for (int half = 16; half > 0; half /= 2)
            for (int lane = 0; lane < half; lane++)
                lanes[lane] += lanes[lane + half];
        chunks[count++] = lanes[0];
    }
    return tree_reference(chunks, count, 1);
}

static bool sums_in_the_documented_order(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector y = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct sum_handles sums = random_sums(trial, random_scalars(trial));
    /* The first use must leave the workspace fit for the second. */
    submit_dot(trial->target, false, x.handle, x.handle, sums);
    submit_dot(trial->target, false, x.handle, y.handle, sums);
    const struct scalars *const totals = read_totals(trial, sums);
    for (int64_t column = 0; column < shape.columns; column++) {
        const wide *const a = x.values + column * shape.rows, *const b = y.values + column * shape.rows;
        const int64_t rows = totals[column].progress.phase == PHASE_RUNNING ? shape.rows : 0;
        wide expected = 0;
        for (int64_t i = 0; i < rows; i++)
            expected += conjl(a[i]) * b[i];
        EXPECT(close_to(own_of(totals, column)->sums[0] + own_of(totals, column)->sums[1] * I, expected,
                        (long double)rows / 8, STARCG_DOUBLE));
        EXPECT(type_is_complex(shape.type) || own_of(totals, column)->sums[0] == ordered_dot(trial, a, b, rows));
    }
    return true;
}

/* The weights reach the kernel through a scaling that the builder has held back. */
static bool takes_weights_and_either_form(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows * shape.columns),
                        y = random_vector(trial, shape.type, x.count),
                        scaled = output_vector(trial, shape.type, x.count),
                        w = random_vector(trial, real_type(shape.type), shape.rows);
    submit_scaling(trial->target, NULL, (struct scaling){y.handle, w.handle, scaled.handle});
    for (int32_t bilinear = 0; bilinear < 2; bilinear++) {
        const struct sum_handles sums = random_sums(trial, random_scalars(trial));
        submit_dot(trial->target, bilinear, x.handle, scaled.handle, sums);
        const struct scalars *const totals = read_totals(trial, sums);
        for (int64_t column = 0; column < shape.columns; column++) {
            wide expected = 0;
            for (int64_t i = 0, at = column * shape.rows; i < shape.rows && !has_stopped(totals, column); i++, at++)
                expected += (bilinear ? x.values[at] : conjl(x.values[at])) * w.values[i] * y.values[at];
            const double *const found = own_of(totals, column)->sums;
            EXPECT(close_to(found[0] + found[1] * I, expected, (long double)shape.rows / 8, shape.type));
        }
    }
    EXPECT(shape.rows == 0 || isnan(creall(read_vector(trial, scaled)[0])));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("dot", sums_in_the_documented_order);
    run_trials_of_size("dot over several levels of the tree", sums_in_the_documented_order, 600001);
    run_trials("dot with weights, conjugated or not", takes_weights_and_either_form);
    return trials_done();
}
