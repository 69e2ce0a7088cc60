#include "tests/support/trial.h"

/* `in_place` is the term that is y, if any is. */
static bool check(struct trial *trial, int32_t count, int32_t in_place)
{
    const struct shape shape = trial->target.shape;
    const struct coefficient factors[MAX_TERMS] = {in_place == 0 ? (struct coefficient){0, 0} : REAL_FACTOR(1),
                                                   EITHER_FACTOR(0), EITHER_FACTOR(2)};
    const struct scalars *const scalars = random_scalars(trial);
    const struct vector y = random_vector(trial, shape.type, shape.rows * shape.columns);
    struct vector x[MAX_TERMS];
    struct term terms[MAX_TERMS];
    for (int32_t i = 0; i < count; i++) {
        x[i] = i == in_place ? y : random_vector(trial, shape.type, y.count);
        const struct term term = {factors[i], x[i].handle};
        terms[i] = term;
    }
    builder_upload(trial->target.builder, 0, y.handle);
    submit_lincomb(trial->target, scalars_handle(trial, scalars), terms, count, y.handle);
    const wide *const found = read_vector(trial, y);
    for (int64_t at = 0; at < y.count; at++) {
        const int32_t column = (int32_t)(at / shape.rows);
        wide expected = 0;
        for (int32_t i = 0; i < count; i++)
            expected += factor_value(scalars, column, factors[i]) * x[i].values[at];
        EXPECT(has_stopped(scalars, column) ? found[at] == y.values[at] : close_to(found[at], expected, 2, shape.type));
    }
    return true;
}

static bool combines_the_running_columns(struct trial *trial)
{
    return check(trial, 2, -1) && check(trial, 2, 0) && check(trial, 3, -1) && check(trial, 3, 2);
}

int main(void)
{
    trials_start();
    run_trials("lincomb", combines_the_running_columns);
    return trials_done();
}
