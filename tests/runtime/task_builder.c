/* How steps become tasks. */
#include "tests/support/trial.h"

enum { STEPS = 12 };

static int64_t tasks_for(struct trial *trial, int32_t blocks, enum plan_mode mode)
{
    const int32_t workers[] = {trial->worker, trial->worker};
    struct trial inner = {.site = trial->site};
    MUST(plan_create(blocks, workers, mode, &inner.site.plan));
    struct activity activity = {0};
    MUST(activity_begin(&activity));
    plan_record(inner.site.plan, &activity);
    const struct vector x = random_vector(&inner, inner.site.shape.type, inner.site.shape.rows);
    for (int32_t step = 1; step <= STEPS; step++) {
        submit_fill(inner.site, step, 0, x.handle);
        if (step % 4 == 0)
            plan_exchange(inner.site.plan);
    }
    const bool in_order = read_vector(&inner, x)[0] == STEPS;
    plan_wait(inner.site.plan);
    const int64_t tasks = activity.workers[trial->worker].tasks;
    pool_free(&inner.pool);
    plan_free(inner.site.plan);
    activity_free(&activity);
    return in_order ? tasks : -1;
}

static bool merges_between_exchanges(struct trial *trial)
{
    const bool on_cpu = worker_device(trial->worker) == STARPU_CPU;
    EXPECT(tasks_for(trial, 1, PLAN_BATCHES) == 1);
    EXPECT(tasks_for(trial, 2, PLAN_BATCHES) == STEPS / 4);
    EXPECT(tasks_for(trial, 2, PLAN_BUILT_IN) == (on_cpu ? 1 : STEPS / 4));
    EXPECT(tasks_for(trial, 1, PLAN_SINGLE_STEPS) == STEPS);
    return true;
}

/* On a GPU, the later runs replay a graph. It must not outlive the addresses or the arguments that it recorded. */
static bool repeats_a_batch(struct trial *trial)
{
    const struct shape shape = trial->site.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows),
                        y = random_vector(trial, shape.type, shape.rows);
    for (int32_t run = 0; run < 12; run++) {
        const int32_t value = run < 8 ? 1 : 2;
        if (run == 4) {
            starpu_data_invalidate(y.handle);
            output_vector(trial, shape.type, shape.rows); /* which takes over y's memory on the GPU */
        }
        submit_fill(trial->site, -1, 0, y.handle);
        MUST(plan_flush(trial->site.plan));
        for (int32_t step = 0; step < STEPS; step++) {
            submit_fill(trial->site, value, 0, x.handle);
            submit_gather(trial->site, &x.handle, 1, y.handle);
        }
        EXPECT(read_vector(trial, y)[shape.rows - 1] == value);
    }
    return true;
}

static bool fuses_without_changing_a_bit(struct trial *trial)
{
    const struct shape shape = trial->site.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows);
    const struct cg_state *const states = random_states(trial);
    double totals[2];
    for (int32_t fused = 0; fused < 2; fused++) {
        struct sum_handles sums = random_sums(trial, states);
        sums.height = log2_up(chunk_count(shape.rows));
        submit_dot(trial->site, x.handle, x.handle, sums);
        if (!fused)
            MUST(plan_flush(trial->site.plan));
        totals[fused] = read_totals(trial, sums)->sums[0];
    }
    EXPECT(totals[0] > 0 && totals[0] == totals[1]);
    return true;
}

int main(void)
{
    trials_start();
    run_trials_of_size("steps merge between exchanges", merges_between_exchanges, 100);
    run_trials_of_size("a batch can be repeated", repeats_a_batch, 3000);
    run_trials_of_size("a fused reduction has the same bits", fuses_without_changing_a_bit, 70001);
    return trials_done();
}
