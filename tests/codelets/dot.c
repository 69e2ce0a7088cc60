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
    const struct sum_handles sums = random_sums(trial, random_states(trial));
    /* The first use must leave the workspace fit for the second. */
    submit_dot(trial->target, x.handle, x.handle, sums);
    submit_dot(trial->target, x.handle, y.handle, sums);
    const struct cg_state *const totals = read_totals(trial, sums);
    for (int64_t column = 0; column < shape.columns; column++) {
        const wide *const a = x.values + column * shape.rows, *const b = y.values + column * shape.rows;
        const int64_t rows = totals[column].phase == PHASE_RUNNING ? shape.rows : 0;
        wide expected = 0;
        for (int64_t i = 0; i < rows; i++)
            expected += conjl(a[i]) * b[i];
        EXPECT(close_to(totals[column].sums[0] + totals[column].sums[1] * I, expected, (long double)rows / 8,
                        STARCG_DOUBLE));
        EXPECT(type_is_complex(shape.type) || totals[column].sums[0] == ordered_dot(trial, a, b, rows));
    }
    return true;
}

int main(void)
{
    trials_start();
    run_trials("dot", sums_in_the_documented_order);
    run_trials_of_size("dot over several levels of the tree", sums_in_the_documented_order, 600001);
    return trials_done();
}
