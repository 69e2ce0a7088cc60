#include "runtime/batch/parallel_task.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

enum presence { AWAY, CALLED, PRESENT };

/* The leader and one member write to different cache lines. */
struct member {
    _Alignas(64) _Atomic int64_t ordered; /* the number of the last share that it was given */
    share_function *function;
    const void *context;
    _Atomic enum presence presence;
    _Alignas(64) _Atomic int64_t finished;
};

struct parallel_task {
    recruit_function *recruit;
    void *context;
    int32_t size;
    int64_t shares;
    struct member members[];
};

/* After a few hundred microseconds, the thread that is waited for may be one that needs this core. */
static void wait_a_moment(int64_t *spins)
{
    enum { PATIENCE = 1 << 13 };
    if (++*spins > PATIENCE)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

struct helping {
    struct member *member;
    int64_t number;
};

static void help(void *buffers[], void *argument)
{
    const struct helping *const helping = argument;
    struct member *const member = helping->member;
    enum presence called = CALLED;
    (void)buffers;
    if (!atomic_compare_exchange_strong(&member->presence, &called, PRESENT))
        return;
    for (int64_t spins = 0; member->presence == PRESENT; wait_a_moment(&spins)) {
        const int64_t share = atomic_load_explicit(&member->ordered, memory_order_acquire);
        if (share == atomic_load_explicit(&member->finished, memory_order_relaxed))
            continue;
        member->function(member->context, (int32_t)helping->number);
        atomic_store_explicit(&member->finished, share, memory_order_release);
        spins = 0;
    }
}

struct parallel_task *parallel_task_create(int32_t size, recruit_function *recruit, void *context)
{
    const size_t bytes = sizeof(struct parallel_task) + (size_t)size * sizeof(struct member);
    struct parallel_task *const parallel = allocate(1, bytes);
    if (parallel == NULL)
        return NULL;
    memset(parallel, 0, bytes);
    parallel->recruit = recruit;
    parallel->context = context;
    parallel->size = size;
    return parallel;
}

void parallel_task_begin(struct parallel_task *parallel)
{
    static struct starpu_codelet codelet = {
        .name = "starcg_team_member", .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {help}};
    for (int32_t number = 1; number < parallel->size; number++) {
        const struct helping helping = {&parallel->members[number], number};
        helping.member->presence = CALLED;
        parallel->recruit(parallel->context, number,
                          &(struct task_spec){&codelet, NULL, 0, &helping, sizeof helping, 0});
    }
}

void parallel_task_end(struct parallel_task *parallel)
{
    for (int32_t number = 1; number < parallel->size; number++)
        parallel->members[number].presence = AWAY;
}

/* Says whether the member has the share now. */
static bool hand_over(struct member *member, int64_t share, share_function *function, const void *context)
{
    if (atomic_load_explicit(&member->ordered, memory_order_relaxed) == share)
        return true;
    if (member->presence != PRESENT)
        return false;
    member->function = function;
    member->context = context;
    atomic_store_explicit(&member->ordered, share, memory_order_release);
    return true;
}

void parallel_task_run(struct parallel_task *parallel, share_function *function, const void *context)
{
    const int64_t share = ++parallel->shares;
    for (int32_t number = 1; number < parallel->size; number++)
        hand_over(&parallel->members[number], share, function, context);
    function(context, 0);
    for (int32_t number = 1; number < parallel->size; number++)
        if (!hand_over(&parallel->members[number], share, function, context))
            function(context, number);
    for (const struct member *member = parallel->members + 1; member < parallel->members + parallel->size; member++)
        for (int64_t spins = 0; atomic_load_explicit(&member->finished, memory_order_acquire) !=
                                atomic_load_explicit(&member->ordered, memory_order_relaxed);)
            wait_a_moment(&spins);
}
