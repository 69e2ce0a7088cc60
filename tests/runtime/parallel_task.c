/* Cores that share the steps of one task. */
#include <stdatomic.h>

#include "codelets/codelets.h"
#include "runtime/data/pool.h"
#include "runtime/starpu/runtime.h"
#include "tests/support/tap.h"

enum { MEMBERS = 2, BLOCKS = 4, ROWS = 1000, ROUNDS = 25 };

static _Atomic bool occupied;

static void stay_occupied(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    while (occupied)
        starpu_usleep(100);
}

static void occupy(int32_t worker)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {stay_occupied}};
    occupied = true;
    MUST(task_submit(&(struct task_spec){.codelet = &codelet}, (struct task_route){.worker = worker}));
}

/* Each round, every block adds its neighbour's vector of the round before to its own: all double each time. */
static bool doubles_each_round(struct activity *activity, bool busy)
{
    const int32_t workers[BLOCKS] = {0, 0, 1, 1};
    const struct shape shape = {ROWS, 1, STARCG_DOUBLE};
    struct task_builder *builder = NULL;
    struct pool pool = {0};
    starpu_data_handle_t x[BLOCKS], copies[BLOCKS];
    MUST(builder_create(BLOCKS, workers, BATCHING_BUILT_IN, &builder));
    MUST(activity_begin(activity));
    builder_record(builder, activity);
    if (busy)
        occupy(1);
    for (int32_t block = 0; block < BLOCKS; block++) {
        x[block] = pool_vector(&pool, ROWS, sizeof(double));
        copies[block] = pool_vector(&pool, ROWS, sizeof(double));
        submit_fill(target_at(builder, block, shape), 1, 0, x[block]);
    }
    MUST(builder_flush(builder));
    for (int32_t block = 0; block < BLOCKS; block++)
        submit_gather(target_at(builder, block, shape), &x[(block + 1) % BLOCKS], 1, copies[block]);
    builder_exchange(builder);
    for (int32_t block = 0; block < BLOCKS; block++)
        submit_axpby(target_at(builder, block, shape), (struct linear){{1, 0}, {1, 0}}, (struct part){copies[block], 0},
                     (struct part){x[block], 0});
    bool right = builder_repeat(builder, ROUNDS, NULL);
    MUST(builder_flush(builder));
    for (int32_t block = 0; block < BLOCKS; block++) {
        const double *const found = data_acquire(x[block], STARPU_R);
        right = right && found[0] == 1 << ROUNDS && found[ROWS - 1] == 1 << ROUNDS;
        starpu_data_release(x[block]);
    }
    occupied = false;
    builder_free(builder);
    pool_free(&pool);
    return right;
}

static bool runs_a_loop_as_one_task(void)
{
    struct activity activity = {0};
    const bool right = doubles_each_round(&activity, false);
    const int64_t led = activity.workers[0].tasks, helped = activity.workers[1].tasks;
    activity_free(&activity);
    EXPECT(right && led == 2 && helped == 2);
    return true;
}

/* The other worker is let go only once the results have been read. */
static bool does_the_share_of_a_busy_worker(void)
{
    struct activity activity = {0};
    const bool right = doubles_each_round(&activity, true);
    activity_free(&activity);
    EXPECT(right);
    return true;
}

int main(void)
{
    unsetenv("STARPU_NCPU");
    unsetenv("STARPU_SCHED");
    MUST(starcg_init(MEMBERS, 0));
    MUST(runtime_keep_awake());
    tap_result(runs_a_loop_as_one_task(), "the cores run a loop over their blocks as one task");
    tap_result(does_the_share_of_a_busy_worker(), "the leader does the share of a busy worker");
    MUST(starcg_finalize());
    return tap_done();
}
