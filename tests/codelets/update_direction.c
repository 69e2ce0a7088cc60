#include "tests/support/trial.h"

static bool check(struct trial *trial, bool weighted, enum cg_phase phase)
{
    const struct shape shape = trial->target.shape;
    const int64_t count = shape.rows * shape.columns;
    const struct vector z = random_vector(trial, shape.type, count);
    const struct vector x = random_vector(trial, shape.type, count);
    const struct vector p = random_vector(trial, shape.type, count);
    const struct vector w = random_vector(trial, real_type(shape.type), shape.rows);
    const struct cg_state *const states = random_states(trial);
    submit_update_direction(trial->target, phase, state_handle(trial, states), z.handle, weighted ? w.handle : NULL,
                            x.handle, p.handle);
    const wide *const new_x = read_vector(trial, x);
    const wide *const new_p = read_vector(trial, p);
    for (int64_t at = 0; at < count; at++) {
        const struct cg_state *const state = &states[at / shape.rows];
        const wide weight = weighted ? w.values[at % shape.rows] : 1;
        if (state->phase != phase) {
            EXPECT(new_x[at] == x.values[at] && new_p[at] == p.values[at]);
            continue;
        }
        EXPECT(close_to(new_x[at], x.values[at] + state->owed * p.values[at], 1, shape.type));
        EXPECT(close_to(new_p[at], weight * z.values[at] + state->beta * p.values[at], 1, shape.type));
    }
    return true;
}

static bool updates_the_columns_in_the_phase(struct trial *trial)
{
    return check(trial, true, PHASE_RUNNING) && check(trial, false, PHASE_RUNNING) && check(trial, true, PHASE_OWING);
}

int main(void)
{
    trials_start();
    run_trials("update_direction", updates_the_columns_in_the_phase);
    return trials_done();
}
