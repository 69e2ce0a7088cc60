/* How steps become tasks. */
#include "tests/support/trial.h"

enum { STEPS = 12 };

static int64_t tasks_for(struct trial *trial, int32_t blocks, enum batching mode)
{
    const int32_t workers[] = {trial->worker, trial->worker};
    struct trial inner = {.target = trial->target};
    MUST(builder_create(blocks, workers, LATITUDE_SAME_KIND, mode, &inner.target.builder));
    struct activity activity = {0};
    MUST(activity_begin(&activity));
    builder_record(inner.target.builder, &activity);
    const struct vector x = random_vector(&inner, inner.target.shape.type, inner.target.shape.rows);
    for (int32_t step = 1; step <= STEPS; step++) {
        submit_fill(inner.target, step, 0, x.handle);
        if (step % 4 == 0)
            builder_exchange(inner.target.builder);
    }
    const bool in_order = read_vector(&inner, x)[0] == STEPS;
    builder_wait(inner.target.builder);
    int64_t tasks = 0;
    for (int32_t worker = 0; worker < activity.worker_count; worker++)
        tasks += activity.workers[worker].tasks;
    pool_free(&inner.pool);
    builder_free(inner.target.builder);
    activity_free(&activity);
    return in_order ? tasks : -1;
}

static bool merges_between_exchanges(struct trial *trial)
{
    EXPECT(tasks_for(trial, 1, BATCHING_BY_BLOCK) == 1);
    EXPECT(tasks_for(trial, 2, BATCHING_BY_BLOCK) == STEPS / 4);
    EXPECT(tasks_for(trial, 2, BATCHING_BUILT_IN) == 1);
    EXPECT(tasks_for(trial, 1, BATCHING_OFF) == STEPS);
    return true;
}

/* On a GPU, the later runs replay a graph. It must not outlive the addresses or the arguments that it recorded. */
static bool repeats_a_batch(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows),
                        y = random_vector(trial, shape.type, shape.rows);
    for (int32_t run = 0; run < 12; run++) {
        const int32_t value = run < 8 ? 1 : 2;
        if (run == 4) {
            starpu_data_invalidate(y.handle);
            output_vector(trial, shape.type, shape.rows); /* which takes over y's memory on the GPU */
        }
        submit_fill(trial->target, -1, 0, y.handle);
        MUST(builder_flush(trial->target.builder));
        for (int32_t step = 0; step < STEPS; step++) {
            submit_fill(trial->target, value, 0, x.handle);
            submit_gather(trial->target, &x.handle, 1, y.handle);
        }
        EXPECT(read_vector(trial, y)[shape.rows - 1] == value);
    }
    return true;
}

static bool fuses_without_changing_a_bit(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const struct vector x = random_vector(trial, shape.type, shape.rows);
    const struct scalars *const scalars = random_scalars(trial);
    double totals[2];
    for (int32_t fused = 0; fused < 2; fused++) {
        struct sum_handles sums = random_sums(trial, scalars);
        sums.height = log2_up(chunk_count(shape.rows));
        submit_dot(trial->target, false, x.handle, x.handle, sums);
        if (!fused)
            MUST(builder_flush(trial->target.builder));
        totals[fused] = own_of(read_totals(trial, sums), 0)->sums[0];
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
