#include "runtime/batch/parallel_task.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/integers.h"
#include "base/memory.h"
#include "runtime/batch/batch_codelet.h"
#include "runtime/machine/load.h"

/* Counted in polls. A member that has not claimed its share after the first is late. After the second, the thread that
 * is waited for may be one that needs this core. */
enum { CLAIM_PATIENCE = 1 << 8, CORE_PATIENCE = 1 << 10 };

/* Rounds number the leader's tasks, and stages the calls of parallel_task_run; both count from 1. */
struct share {
    _Alignas(64) _Atomic int64_t claimed, finished; /* the last stage for which it was */
    _Alignas(64) _Atomic int64_t seated;            /* the last round in which a worker took its seat */
    struct owner owner;
};

struct parallel_task {
    recruit_function *recruit;
    void *recruiter;
    atomic_bool is_led;
    int32_t size, leader;
    int64_t rounds;

    /* What the members poll. They read the function and its context only once they have claimed a share. */
    _Alignas(64) _Atomic int64_t open_round, stage;
    _Atomic int32_t seated;
    share_function *function;
    const void *context;

    struct share shares[];
};

static void wait_a_moment(int64_t *polls)
{
    if (++*polls > CORE_PATIENCE)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool try_seat(struct share *share, int64_t round)
{
    int64_t last = share->seated;
    return last < round && atomic_compare_exchange_strong(&share->seated, &last, round);
}

/* The share whose seat this worker has got, or -1. */
static int32_t take_seat(struct parallel_task *parallel, int64_t round, int32_t wanted)
{
    for (int32_t share = 0; share < parallel->size; share++)
        if (parallel->shares[share].owner.worker == starpu_worker_get_id() && try_seat(&parallel->shares[share], round))
            return share;
    for (int32_t i = 0; i < parallel->size; i++)
        if (try_seat(&parallel->shares[(wanted + i) % parallel->size], round))
            return (wanted + i) % parallel->size;
    return -1;
}

static void claim_and_run(struct parallel_task *parallel, int32_t number, int64_t stage)
{
    struct share *const share = &parallel->shares[number];
    int64_t before = stage - 1;
    if (share->claimed != before || !atomic_compare_exchange_strong(&share->claimed, &before, stage))
        return;
    parallel->function(parallel->context, number);
    atomic_store_explicit(&share->finished, stage, memory_order_release);
}

/* A worker's own share, and then those whose seats are empty. */
static void run_shares(struct parallel_task *parallel, int32_t seat, int64_t round, int64_t stage)
{
    claim_and_run(parallel, seat, stage);
    for (int32_t i = 1; parallel->seated < parallel->size && i < parallel->size; i++)
        if (parallel->shares[(seat + i) % parallel->size].seated != round)
            claim_and_run(parallel, (seat + i) % parallel->size, stage);
}

struct call {
    struct foreseen foreseen;
    struct parallel_task *parallel;
    int64_t round;
    int32_t share;
};

static void be_member(void *buffers[], void *argument)
{
    const struct call *const call = argument;
    struct parallel_task *const parallel = call->parallel;
    (void)buffers;
    const int32_t seat =
        !is_spare_worker() && parallel->open_round == call->round ? take_seat(parallel, call->round, call->share) : -1;
    if (seat < 0)
        return;
    parallel->seated++;
    load_watch_begin();
    for (int64_t polls = 0, done = 0; parallel->open_round == call->round; wait_a_moment(&polls)) {
        const int64_t stage = parallel->stage;
        if (stage == done)
            continue;
        run_shares(parallel, seat, call->round, done = stage);
        polls = 0;
    }
    load_watch_end();
    parallel->seated--;
}

struct parallel_task *parallel_task_create(int32_t shares, recruit_function *recruit, void *context)
{
    const size_t bytes = sizeof(struct parallel_task) + (size_t)shares * sizeof(struct share);
    struct parallel_task *const parallel = allocate(1, bytes);
    if (parallel == NULL)
        return NULL;
    memset(parallel, 0, bytes);
    parallel->recruit = recruit;
    parallel->recruiter = context;
    parallel->size = shares;
    parallel->seated = 1; /* the leader */
    return parallel;
}

void parallel_task_set_owner(struct parallel_task *parallel, int32_t share, int32_t worker)
{
    parallel->shares[share].owner.worker = worker;
}

bool parallel_task_begin(struct parallel_task *parallel, double microseconds)
{
    static struct starpu_codelet codelet = {.name = "starcg_team_member",
                                            .model = &foreseen_model,
                                            .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                            .cpu_funcs = {be_member}};
    if (atomic_exchange(&parallel->is_led, true))
        return false;
    const int32_t workers = (int32_t)min64(parallel->size, load_free_workers());
    const int64_t round = ++parallel->rounds;
    parallel->leader = take_seat(parallel, round, 0);
    parallel->open_round = round;
    for (int32_t i = 1; i < workers; i++) {
        const struct call call = {{{microseconds, 0}}, parallel, round, (parallel->leader + i) % parallel->size};
        parallel->recruit(parallel->recruiter, &parallel->shares[call.share].owner,
                          &(struct task_spec){&codelet, NULL, 0, &call, sizeof call, 0});
    }
    load_watch_begin();
    return true;
}

void parallel_task_end(struct parallel_task *parallel)
{
    parallel->open_round = 0;
    parallel->is_led = false;
    load_watch_end();
}

void parallel_task_run(struct parallel_task *parallel, share_function *function, const void *context)
{
    parallel->function = function;
    parallel->context = context;
    const int64_t stage = ++parallel->stage;
    int64_t polls = 0;
    run_shares(parallel, parallel->leader, parallel->rounds, stage);
    for (int32_t share = 0; share < parallel->size; share++)
        for (; atomic_load_explicit(&parallel->shares[share].finished, memory_order_acquire) != stage;
             wait_a_moment(&polls))
            if (polls > CLAIM_PATIENCE)
                claim_and_run(parallel, share, stage);
}
