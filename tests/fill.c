#include "tests/support/trial.h"

static bool fills_every_element(struct trial *trial)
{
    const struct shape shape = trial->site.shape;
    const struct vector x = output_vector(trial, shape.type, shape.rows * shape.columns);
    submit_fill(trial->site, 1.5, -0.25, x.handle);
    const wide *const found = read_vector(trial, x);
    for (int64_t i = 0; i < x.count; i++)
        EXPECT(found[i] == (type_is_complex(shape.type) ? 1.5 - 0.25 * I : 1.5));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("fill", fills_every_element);
    return trials_done();
}
