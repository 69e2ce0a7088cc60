#include <math.h>

#include "tests/support/trial.h"

static bool follows_the_tree(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t stride = (int64_t)shape.columns * SUM_SLOTS;
    double *const roots = scratch(trial, shape.rows * stride, sizeof *roots);
    for (int64_t i = 0; i < shape.rows * stride; i++)
        roots[i] = random_real();
    starpu_data_handle_t state = scalars_handle(trial, random_scalars(trial));
    starpu_data_handle_t given = handle_with(trial, roots, shape.rows * stride, sizeof *roots),
                         totals =
                             handle_with(trial, (double[2 * MAX_COLUMNS * SUM_SLOTS]){0}, 2 * stride, sizeof *roots);
    submit_total(trial->target, given, state, (struct part){totals, stride});
    submit_reduce(trial->target, RUN_store_sums, (struct part){given, 0}, state);
    const double *const stored = read_bytes(trial, totals);
    const struct scalars *const found = read_bytes(trial, state);
    for (int64_t i = 0; i < stride; i++) {
        const double total = own_of(found, i / SUM_SLOTS)->sums[i % SUM_SLOTS];
        EXPECT(total ==
               (has_stopped(found, (int32_t)(i / SUM_SLOTS)) ? 0 : tree_reference(roots + i, shape.rows, stride)));
        EXPECT(stored[i] == 0 && stored[stride + i] == total);
    }
    return true;
}

struct totals {
    double rr, scaled, rz, pq;
};

/* The scalars after the recurrences, from r'z = 8 at iteration 5 of at most `limit`. */
static struct scalars *run(struct trial *trial, recurrence_list list, int64_t limit, struct totals totals)
{
    struct scalars *const scalars = random_scalars(trial);
    const double roots[1 + SUM_SLOTS] = {[1 + SUM_RESIDUAL] = totals.rr,
                                         [1 + SUM_SCALED] = totals.scaled,
                                         [1 + CG_RZ] = totals.rz,
                                         [1 + CG_PQ] = totals.pq};
    scalars->progress = (struct progress){
        .goal = {0.01, 1, 2}, .iterations = 5, .max_iterations = limit, .ring = scalars->progress.ring};
    *(struct cg_scalars *)scalars->own = (struct cg_scalars){.alpha = 3, .beta = 1.5, .rz = 8};
    starpu_data_handle_t handle = scalars_handle(trial, scalars);
    submit_reduce(trial->target, list, (struct part){handle_with(trial, roots, 1 + SUM_SLOTS, sizeof *roots), 1},
                  handle);
    return read_bytes(trial, handle);
}

static const struct cg_scalars *cg_of(const struct scalars *scalars)
{
    return (const struct cg_scalars *)scalars->own;
}

static bool stopped(const struct scalars *scalars, enum stop stop, enum phase phase)
{
    return scalars->progress.stop == stop && scalars->progress.phase == phase;
}

static bool runs_the_recurrences(struct trial *trial)
{
    const recurrence_list both = RUN_cg_test | RUN_cg_beta << RECURRENCE_BITS;
    struct scalars *s = run(trial, RUN_cg_alpha, 9, (struct totals){.pq = 32});
    EXPECT(cg_of(s)->alpha == 0.25 && s->progress.iterations == 5 && stopped(s, STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(run(trial, RUN_cg_alpha, 9, (struct totals){.pq = 0}), STOP_CURVATURE, PHASE_SETTLED));
    EXPECT(stopped(run(trial, RUN_cg_alpha, 9, (struct totals){.pq = -1}), STOP_CURVATURE, PHASE_SETTLED));
    EXPECT(stopped(run(trial, RUN_cg_alpha, 9, (struct totals){.pq = INFINITY}), STOP_NOT_FINITE, PHASE_SETTLED));

    s = run(trial, RUN_single_reduction_alpha, 9, (struct totals){.pq = 36});
    EXPECT(cg_of(s)->alpha == 0.25 && cg_of(s)->owed == 0 && stopped(s, STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(run(trial, RUN_single_reduction_alpha, 9, (struct totals){.pq = 3}), STOP_CURVATURE, PHASE_OWING));

    s = run(trial, both, 9, (struct totals){5, 7, 4, 0});
    const struct iteration_record *const record = record_at(s, s->progress.ring, 0, 1, 5);
    EXPECT(cg_of(s)->beta == 0.5 && cg_of(s)->rz == 4 && s->progress.iterations == 6 &&
           stopped(s, STOP_NONE, PHASE_RUNNING));
    EXPECT(cg_of(s)->owed == 3 && record->alpha == 3 && record->beta == 0.5 && record->rr == 5);
    s = run(trial, both, 9, (struct totals){1, 2, 4, 0});
    EXPECT(stopped(s, STOP_SMALL, PHASE_OWING) && cg_of(s)->rz == 8); /* the list ends with the column */
    EXPECT(stopped(run(trial, both, 9, (struct totals){1, 3, 4, 0}), STOP_NONE, PHASE_RUNNING));
    EXPECT(stopped(run(trial, both, 9, (struct totals){0.01, 3, 4, 0}), STOP_SMALL, PHASE_OWING));
    EXPECT(stopped(run(trial, both, 6, (struct totals){5, 7, 4, 0}), STOP_LIMIT, PHASE_OWING));
    EXPECT(stopped(run(trial, both, 9, (struct totals){5, 7, -4, 0}), STOP_PRECONDITIONER, PHASE_OWING));
    s = run(trial, RUN_cg_test, 9, (struct totals){5, 7, -4, 0});
    EXPECT(cg_of(s)->rz == 8 && s->progress.iterations == 6 && stopped(s, STOP_NONE, PHASE_RUNNING));
    s = run(trial, RUN_cg_beta, 9, (struct totals){.rz = 0.5});
    EXPECT(cg_of(s)->beta == 0.0625 && s->progress.iterations == 5 && stopped(s, STOP_NONE, PHASE_RUNNING));
    const uint64_t digest = trial->digest; /* the bits of a NaN vary with the device */
    EXPECT(stopped(run(trial, both, 9, (struct totals){NAN, 0, 4, 0}), STOP_NOT_FINITE, PHASE_OWING));
    trial->digest = digest;
    return true;
}

int main(void)
{
    trials_start();
    run_trials("reduce", follows_the_tree);
    run_trials_of_size("reduce the most roots", follows_the_tree, MAX_ROOTS);
    run_trials_of_size("CG's recurrences", runs_the_recurrences, 1);
    return trials_done();
}
