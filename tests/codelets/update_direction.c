#include "tests/support/trial.h"

/* The weights reach the kernel through a scaling that the builder has held back. */
static bool check(struct trial *trial, bool weighted, bool last, struct coefficient step, struct coefficient beta)
{
    const struct shape shape = trial->target.shape;
    const int64_t count = shape.rows * shape.columns;
    const struct vector r = random_vector(trial, shape.type, count), z = output_vector(trial, shape.type, count);
    const struct vector x = random_vector(trial, shape.type, count), p = random_vector(trial, shape.type, count);
    const struct vector w = random_vector(trial, real_type(shape.type), shape.rows);
    const struct scalars *const scalars = random_scalars(trial);
    submit_scaling(trial->target, NULL, (struct scaling){r.handle, weighted ? w.handle : NULL, z.handle});
    submit_update_direction(trial->target, (struct direction_update){step, beta, last, scalars_handle(trial, scalars),
                                                                     z.handle, x.handle, p.handle});
    builder_discard(trial->target.builder, 0, z.handle);
    const wide *const new_x = read_vector(trial, x);
    const wide *const new_p = read_vector(trial, p);
    for (int64_t at = 0; at < count; at++) {
        const int64_t column = at / shape.rows;
        const wide weight = weighted ? w.values[at % shape.rows] : 1;
        if (scalars[column].progress.phase != PHASE_RUNNING && !last) {
            EXPECT(new_x[at] == x.values[at] && new_p[at] == p.values[at]);
            continue;
        }
        EXPECT(close_to(new_x[at], x.values[at] + factor_value(scalars, column, step) * p.values[at], 1, shape.type));
        EXPECT(close_to(new_p[at], weight * r.values[at] + factor_value(scalars, column, beta) * p.values[at], 1,
                        shape.type));
    }
    return true;
}

static bool with_real_factors(struct trial *trial)
{
    return check(trial, true, false, REAL_FACTOR(0), REAL_FACTOR(1)) &&
           check(trial, false, false, REAL_FACTOR(0), REAL_FACTOR(1)) &&
           check(trial, true, true, REAL_FACTOR(2), REAL_FACTOR(0));
}

static bool with_complex_factors(struct trial *trial)
{
    return check(trial, true, false, EITHER_FACTOR(0), EITHER_FACTOR(1)) &&
           check(trial, false, true, EITHER_FACTOR(2), EITHER_FACTOR(1));
}

int main(void)
{
    trials_start();
    run_trials("update_direction", with_real_factors);
    run_trials("update_direction with complex factors", with_complex_factors);
    return trials_done();
}
