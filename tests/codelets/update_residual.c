#include "tests/support/trial.h"

static bool check(struct trial *trial, bool weighted, struct coefficient keep, struct coefficient alpha)
{
    const struct shape shape = trial->target.shape;
    const struct vector q = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector r = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector w = random_vector(trial, real_type(shape.type), shape.rows);
    const struct scalars *const given = random_scalars(trial);
    const struct sum_handles sums = random_sums(trial, given);
    submit_update_residual(trial->target, keep, r.handle, alpha, q.handle, weighted ? w.handle : NULL, sums);
    const struct scalars *const totals = read_totals(trial, sums);
    const wide *const found = read_vector(trial, r);
    for (int32_t column = 0; column < shape.columns; column++) {
        const bool running = !has_stopped(given, column);
        const wide of_r = factor_value(given, column, keep), of_q = factor_value(given, column, alpha);
        wide expected[KERNEL_SUMS] = {0};
        for (int64_t i = 0, at = column * shape.rows; i < shape.rows; i++, at++) {
            const wide updated = running ? of_r * r.values[at] - of_q * q.values[at] : r.values[at];
            const wide z = weighted ? w.values[i] * updated : 0;
            EXPECT(close_to(found[at], updated, running, shape.type));
            expected[RESIDUAL_RR] += conjl(updated) * updated;
            expected[RESIDUAL_RWR] += conjl(updated) * z;
            expected[RESIDUAL_WRWR] += conjl(z) * z;
        }
        for (int s = 0; s < KERNEL_SUMS; s++)
            EXPECT(
                close_to(own_of(totals, column)->sums[s], running ? creall(expected[s]) : 0, shape.rows, shape.type));
    }
    return true;
}

static const struct coefficient ONE = {0, 0};

static bool with_weights(struct trial *trial)
{
    return check(trial, true, ONE, REAL_FACTOR(0));
}

static bool without_weights(struct trial *trial)
{
    return check(trial, false, ONE, REAL_FACTOR(0));
}

static bool in_the_general_form(struct trial *trial)
{
    return check(trial, true, ONE, EITHER_FACTOR(1)) && check(trial, false, REAL_FACTOR(2), REAL_FACTOR(1));
}

int main(void)
{
    trials_start();
    run_trials("update_residual with weights", with_weights);
    run_trials("update_residual without weights", without_weights);
    run_trials("update_residual with a complex factor, or one for r", in_the_general_form);
    run_trials_of_size("update_residual over several tiles", with_weights, 140001);
    return trials_done();
}
