#include "tests/support/trial.h"

static bool fills_every_element(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const struct vector x = output_vector(trial, shape.type, shape.rows * shape.columns);
    submit_fill(trial->target, 1.5, -0.25, x.handle);
    const wide *const found = read_vector(trial, x);
    for (int64_t i = 0; i < x.count; i++)
        EXPECT(found[i] == (type_is_complex(shape.type) ? 1.5 - 0.25 * I : 1.5));
    return true;
}

static bool fills_and_zeroes_a_callers_vector(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const starcg_scalar value = random_scalar(shape.type);
    trial->empty_handles = true;
    const struct vector x = output_vector(trial, shape.type, shape.rows),
                        y = output_vector(trial, shape.type, shape.rows);
    MUST(starcg_fill(shape.type, value, x.handle));
    MUST(starcg_zero(shape.type, y.handle));
    const wide *const filled = read_vector(trial, x), *const zeroed = read_vector(trial, y);
    for (int64_t i = 0; i < shape.rows; i++)
        EXPECT(filled[i] == wide_of(value) && zeroed[i] == 0);
    return true;
}

int main(void)
{
    trials_start();
    run_trials("fill", fills_every_element);
    run_trials("starcg_fill and starcg_zero", fills_and_zeroes_a_callers_vector);
    return trials_done();
}
