#include "tests/support/trial.h"

static bool weighs_six_neighbours(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    struct stencil stencil = {{3, 2, 2}, {0.5, 2, 1.25}};
    const int64_t *const n = stencil.points;
    stencil.points[random_below(3)] = trial->target.shape.rows % 300;
    const int64_t strides[3] = {(n[1] + 2) * (n[2] + 2), n[2] + 2, 1}, count = n[0] * n[1] * n[2];
    const struct vector centre = random_vector(trial, real_type(type), count);
    const struct vector u = random_vector(trial, type, (n[0] + 2) * strides[0]), y = output_vector(trial, type, count);
    submit_stencil(target_at(trial->target.builder, 0, (struct shape){count, 1, type}), stencil, centre.handle,
                   u.handle, y.handle);
    const wide *const found = read_vector(trial, y);
    for (int64_t i = 0; i < count; i++) {
        const wide *const at =
            u.values + (i / n[2] / n[1] + 1) * strides[0] + (i / n[2] % n[1] + 1) * strides[1] + i % n[2] + 1;
        wide expected = centre.values[i] * *at;
        for (int32_t axis = 0; axis < 3; axis++)
            expected -= stencil.weights[axis] * (at[-strides[axis]] + at[strides[axis]]);
        EXPECT(close_to(found[i], expected, 4, type));
    }
    return true;
}

int main(void)
{
    trials_start();
    run_trials("stencil", weighs_six_neighbours);
    return trials_done();
}
