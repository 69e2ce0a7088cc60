#include <math.h>

#include "tests/support/trial.h"

static bool follows_the_tree(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t stride = (int64_t)shape.columns * SUM_SLOTS;
    double *const roots = scratch(trial, shape.rows * stride, sizeof *roots);
    for (int64_t i = 0; i < shape.rows * stride; i++)
        roots[i] = random_real();
    starpu_data_handle_t state = state_handle(trial, random_states(trial));
    starpu_data_handle_t given = handle_with(trial, roots, shape.rows * stride, sizeof *roots),
                         totals =
                             handle_with(trial, (double[2 * MAX_COLUMNS * SUM_SLOTS]){0}, 2 * stride, sizeof *roots);
    submit_total(trial->target, given, state, (struct part){totals, stride});
    submit_reduce(trial->target, RULE_STORE, (struct part){given, 0}, state);
    const double *const stored = read_bytes(trial, totals);
    const struct cg_state *const found = read_bytes(trial, state);
    for (int64_t i = 0; i < stride; i++) {
        const struct cg_state *const column = &found[i / SUM_SLOTS];
        EXPECT(column->sums[i % SUM_SLOTS] ==
               (column->phase == PHASE_RUNNING ? tree_reference(roots + i, shape.rows, stride) : 0));
        EXPECT(stored[i] == 0 && stored[stride + i] == column->sums[i % SUM_SLOTS]);
    }
    return true;
}

/* The state after the rule, from r'z = 8 at iteration 5 of at most `limit`. */
static struct cg_state *apply(struct trial *trial, enum cg_rule rule, int64_t limit, double a, double b, double c)
{
    struct cg_state *const state = random_states(trial);
    *state = (struct cg_state){.alpha = 3,
                               .beta = 1.5,
                               .rz = 8,
                               .goal = {0.01, 1, 2},
                               .iterations = 5,
                               .max_iterations = limit,
                               .rz_slot = SUM_WEIGHTED,
                               .ring = state->ring};
    starpu_data_handle_t handle = state_handle(trial, state);
    submit_reduce(trial->target, rule,
                  (struct part){handle_with(trial, (double[]){0, a, b, c}, 1 + SUM_SLOTS, sizeof a), 1}, handle);
    return read_bytes(trial, handle);
}

static bool stopped(const struct cg_state *state, enum cg_stop stop, enum cg_phase phase)
{
    return state->stop == stop && state->phase == phase;
}

static bool applies_the_rules(struct trial *trial)
{
    struct cg_state *state = apply(trial, RULE_ALPHA, 9, 32, 0, 0);
    EXPECT(state->alpha == 0.25 && state->iterations == 5 && stopped(state, STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(apply(trial, RULE_ALPHA, 9, 0, 0, 0), STOP_CURVATURE, PHASE_SETTLED));
    EXPECT(stopped(apply(trial, RULE_ALPHA, 9, -1, 0, 0), STOP_CURVATURE, PHASE_SETTLED));
    EXPECT(stopped(apply(trial, RULE_ALPHA, 9, INFINITY, 0, 0), STOP_NOT_FINITE, PHASE_SETTLED));

    state = apply(trial, RULE_DELTA, 9, 36, 0, 0);
    EXPECT(state->alpha == 0.25 && state->owed == 0 && stopped(state, STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(apply(trial, RULE_DELTA, 9, 3, 0, 0), STOP_CURVATURE, PHASE_OWING));

    state = apply(trial, RULE_BETA, 9, 5, 4, 7);
    const struct cg_record *const record = cg_record_at(state, state->ring, 0, 1, 5);
    EXPECT(state->beta == 0.5 && state->rz == 4 && state->iterations == 6 && stopped(state, STOP_NONE, PHASE_RUNNING));
    EXPECT(state->owed == 3 && record->alpha == 3 && record->beta == 0.5 && record->rr == 5);
    EXPECT(stopped(apply(trial, RULE_BETA, 9, 1, 4, 2), STOP_SMALL, PHASE_OWING));
    EXPECT(stopped(apply(trial, RULE_BETA, 9, 1, 4, 3), STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(apply(trial, RULE_BETA, 9, 0.01, 4, 3), STOP_SMALL, PHASE_OWING));
    EXPECT(stopped(apply(trial, RULE_BETA, 6, 5, 4, 7), STOP_LIMIT, PHASE_OWING));
    EXPECT(stopped(apply(trial, RULE_BETA, 9, 5, -4, 7), STOP_PRECONDITIONER, PHASE_OWING));
    state = apply(trial, RULE_TEST, 9, 5, -4, 7);
    EXPECT(state->rz == 8 && state->iterations == 6 && stopped(state, STOP_NONE, PHASE_RUNNING));
    state = apply(trial, RULE_RZ, 9, 0.5, 4, 0);
    EXPECT(state->beta == 0.0625 && state->iterations == 5 && stopped(state, STOP_NONE, PHASE_RUNNING));
    const uint64_t digest = trial->digest; /* the bits of a NaN vary with the device */
    EXPECT(stopped(apply(trial, RULE_BETA, 9, NAN, 4, 0), STOP_NOT_FINITE, PHASE_OWING));
    trial->digest = digest;
    return true;
}

int main(void)
{
    trials_start();
    run_trials("reduce", follows_the_tree);
    run_trials_of_size("reduce the most roots", follows_the_tree, MAX_ROOTS);
    run_trials_of_size("CG's rules", applies_the_rules, 1);
    return trials_done();
}
