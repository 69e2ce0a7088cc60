#include "tests/support/trial.h"

static bool check(struct trial *trial, bool weighted)
{
    const struct shape shape = trial->target.shape;
    const struct vector q = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector r = random_vector(trial, shape.type, shape.rows * shape.columns);
    const struct vector w = random_vector(trial, real_type(shape.type), shape.rows);
    const struct sum_handles sums = random_sums(trial, random_states(trial));
    submit_update_residual(trial->target, q.handle, weighted ? w.handle : NULL, r.handle, sums);
    const struct cg_state *const states = read_totals(trial, sums);
    const wide *const found = read_vector(trial, r);
    for (int64_t column = 0; column < shape.columns; column++) {
        const bool running = states[column].phase == PHASE_RUNNING;
        wide expected[SUM_SLOTS] = {0};
        for (int64_t i = 0, at = column * shape.rows; i < shape.rows; i++, at++) {
            const wide updated = r.values[at] - (running ? states[column].alpha * q.values[at] : 0);
            const wide z = weighted ? w.values[i] * updated : 0;
            EXPECT(close_to(found[at], updated, running, shape.type));
            expected[SUM_PLAIN] += conjl(updated) * updated;
            expected[SUM_WEIGHTED] += conjl(updated) * z;
            expected[SUM_SCALED] += conjl(z) * z;
        }
        for (int s = 0; s < SUM_SLOTS; s++)
            EXPECT(close_to(states[column].sums[s], running ? creall(expected[s]) : 0, shape.rows, shape.type));
    }
    return true;
}

static bool with_weights(struct trial *trial)
{
    return check(trial, true);
}

static bool without_weights(struct trial *trial)
{
    return check(trial, false);
}

int main(void)
{
    trials_start();
    run_trials("update_residual with weights", with_weights);
    run_trials("update_residual without weights", without_weights);
    run_trials_of_size("update_residual over several tiles", with_weights, 140001);
    return trials_done();
}
