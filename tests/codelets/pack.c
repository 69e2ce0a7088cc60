#include "tests/support/trial.h"

static bool check(struct trial *trial, bool weighted)
{
    const struct shape shape = trial->target.shape;
    const int64_t x_rows = 1 + random_below(3000);
    int32_t *const indices = scratch(trial, shape.rows, sizeof *indices);
    for (int64_t i = 0; i < shape.rows; i++)
        indices[i] = (int32_t)random_below(x_rows);
    const struct vector x = random_vector(trial, shape.type, x_rows * shape.columns);
    const struct vector out = output_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector w = random_vector(trial, real_type(shape.type), x_rows);
    const struct vector scaled = output_vector(trial, shape.type, x.count);
    submit_scaling(target_at(trial->target.builder, 0, (struct shape){x_rows, shape.columns, shape.type}), NULL,
                   (struct scaling){x.handle, weighted ? w.handle : NULL, scaled.handle});
    submit_pack(trial->target, handle_with(trial, indices, shape.rows, sizeof *indices), scaled.handle, out.handle);
    const wide *const found = read_vector(trial, out);
    for (int64_t column = 0; column < shape.columns; column++)
        for (int64_t i = 0; i < shape.rows; i++)
            EXPECT(close_to(found[column * shape.rows + i],
                            (weighted ? w.values[indices[i]] : 1) * x.values[column * x_rows + indices[i]], weighted,
                            shape.type));
    return true;
}

static bool picks_the_listed_elements(struct trial *trial)
{
    return check(trial, false) && check(trial, true);
}

int main(void)
{
    trials_start();
    run_trials("pack", picks_the_listed_elements);
    return trials_done();
}
