#include <math.h>

#include "tests/support/trial.h"

static bool check(struct trial *trial, bool from_single, bool weighted, int32_t power)
{
    const struct shape shape = trial->target.shape;
    const struct conversion by = {0.75, random_below(5), type_of(from_single, type_is_complex(shape.type)), power};
    const struct vector x = random_vector(trial, by.from, shape.rows * shape.columns + by.first);
    const struct vector y = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector w = random_vector(trial, real_type(shape.type), shape.rows);
    struct scalars *const scalars = random_scalars(trial);
    for (int32_t column = 0; column < shape.columns; column++)
        scalars[column].progress.magnitude = 1.5 * pow(4, column - 3);
    builder_upload(trial->target.builder, 0, y.handle);
    submit_convert(trial->target, by, scalars_handle(trial, scalars), x.handle, weighted ? w.handle : NULL, y.handle);
    const wide *const found = read_vector(trial, y);
    for (int64_t at = 0; at < y.count; at++) {
        const int64_t column = at / shape.rows;
        const double unit = pow(2, (double)(power * (column - 3)));
        const wide expected = 0.75 * unit * (weighted ? w.values[at % shape.rows] : 1) * x.values[by.first + at];
        EXPECT(scalars[column].progress.phase == PHASE_RUNNING ? close_to(found[at], expected, unit, shape.type)
                                                               : found[at] == y.values[at]);
    }
    return true;
}

static bool scales_the_running_columns(struct trial *trial)
{
    return check(trial, false, false, -1) && check(trial, true, false, 1) && check(trial, true, true, 0) &&
           check(trial, false, true, 1);
}

int main(void)
{
    trials_start();
    run_trials("convert", scales_the_running_columns);
    return trials_done();
}
