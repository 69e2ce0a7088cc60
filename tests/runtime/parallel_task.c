/* Cores that share the steps of one task. */
#include <stdatomic.h>

#include "codelets/codelets.h"
#include "runtime/data/pool.h"
#include "runtime/starpu/runtime.h"
#include "tests/support/tap.h"

enum { MEMBERS = 2, BLOCKS = 4, ROWS = 1000, ROUNDS = 25 };

static _Atomic bool occupied, has_begun;

static void stay_occupied(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    has_begun = true;
    while (occupied)
        starpu_usleep(100);
}

static void occupy_a_worker(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {stay_occupied}};
    occupied = true;
    has_begun = false;
    MUST(task_submit(&(struct task_spec){.codelet = &codelet}, (struct task_route){0}));
    while (!has_begun)
        starpu_usleep(100);
}

/* Each round, every block adds its neighbour's vector of the round before to its own: all double each time. */
static bool doubles_each_round(struct activity *activity, bool busy)
{
    const int32_t workers[BLOCKS] = {0, 0, 1, 1};
    const struct shape shape = {ROWS, 1, STARCG_DOUBLE};
    struct task_builder *builder = NULL;
    struct pool pool = {0};
    starpu_data_handle_t x[BLOCKS], copies[BLOCKS];
    MUST(builder_create(BLOCKS, workers, LATITUDE_SAME_KIND, BATCHING_BUILT_IN, &builder));
    MUST(activity_begin(activity));
    builder_record(builder, activity);
    if (busy)
        occupy_a_worker();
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
    bool right = builder_repeat(builder, ROUNDS, 1, NULL);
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
    const int64_t tasks = activity.workers[0].tasks + activity.workers[1].tasks;
    activity_free(&activity);
    EXPECT(right && tasks == 2 * MEMBERS);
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

enum { SHARES = 5, STAGES = 20000 };

static struct {
    struct parallel_task *parallel;
    _Atomic int64_t calls[SHARES], by_worker[MEMBERS];
    bool in_step;
} counted;

static void count_call(const void *context, int32_t share)
{
    (void)context;
    counted.calls[share]++;
    counted.by_worker[starpu_worker_get_id()]++;
}

static void recruit(void *context, struct owner *owner, const struct task_spec *spec)
{
    (void)context;
    MUST(task_submit(spec, (struct task_route){.owner = owner}));
}

/* It goes on until the member has come and done some shares. */
static void lead(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    counted.in_step = parallel_task_begin(counted.parallel, 1) && !parallel_task_begin(counted.parallel, 1);
    for (int64_t stage = 1; stage <= STAGES || counted.by_worker[0] == 0 || counted.by_worker[1] == 0; stage++) {
        parallel_task_run(counted.parallel, count_call, NULL);
        for (int32_t share = 0; share < SHARES; share++)
            counted.in_step = counted.in_step && counted.calls[share] == stage;
    }
    parallel_task_end(counted.parallel);
}

static bool runs_each_share_once_a_stage(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {lead}};
    starpu_usleep(150000); /* on a busy machine, the leader calls nobody for a while after it was preempted */
    counted.parallel = parallel_task_create(SHARES, recruit, NULL);
    for (int32_t share = 0; share < SHARES; share++)
        parallel_task_set_owner(counted.parallel, share, share % MEMBERS);
    MUST(task_submit(&(struct task_spec){.codelet = &codelet}, (struct task_route){0}));
    starpu_task_wait_for_all();
    free(counted.parallel);
    EXPECT(counted.in_step);
    return true;
}

int main(void)
{
    unsetenv("STARPU_NCPU");
    unsetenv("STARPU_SCHED");
    MUST(starcg_init(MEMBERS, 0));
    MUST(runtime_keep_awake());
    tap_result(runs_a_loop_as_one_task(), "the cores run a loop over their blocks as one task");
    tap_result(runs_each_share_once_a_stage(), "two workers run each of five shares once in every stage");
    tap_result(does_the_share_of_a_busy_worker(), "the leader does the share of a busy worker");
    MUST(starcg_finalize());
    return tap_done();
}
