#include "base/parallel.h"

#include <pthread.h>

#include "base/integers.h"
#include "base/resources.h"

enum { MAX_THREADS = 256 };

struct loop {
    range_function *function;
    void *context;
    int64_t count, grain;
    bool shared;
    _Atomic int64_t next;
};

/* A nested parallel_for runs serially on the calling thread. */
static _Thread_local bool within_loop;

static const struct loop_workers *workers;

void parallel_use_workers(const struct loop_workers *given)
{
    workers = given;
}

static int32_t free_workers(void)
{
    return workers != NULL ? workers->count() : 0;
}

int32_t parallel_threads(void)
{
    if (within_loop)
        return 1;
    const int32_t usable = usable_threads(), offered = free_workers();
    return offered > 0 && offered < usable ? offered : usable;
}

bool loop_take_part(struct loop *loop)
{
    const bool nested = within_loop;
    bool took = false;
    within_loop = nested || loop->shared;
    for (int64_t begin; (begin = atomic_fetch_add(&loop->next, loop->grain)) < loop->count; took = true)
        loop->function(loop->context, begin, loop->count - begin < loop->grain ? loop->count : begin + loop->grain);
    within_loop = nested;
    return took;
}

static void *be_helper(void *loop)
{
    loop_take_part(loop);
    return NULL;
}

static void run_on_new_threads(struct loop *loop, int32_t helpers)
{
    pthread_t spawned[MAX_THREADS];
    const struct affinity affinity = bind_to_share();
    int32_t started = 0;
    while (started < MAX_THREADS && started < helpers && pthread_create(&spawned[started], NULL, be_helper, loop) == 0)
        started++;
    loop_take_part(loop);
    while (started > 0)
        pthread_join(spawned[--started], NULL);
    restore_affinity(&affinity);
}

void parallel_for(int64_t count, int64_t grain, range_function *function, void *context)
{
    const int32_t helpers = count / grain > 1 ? (int32_t)min64(parallel_threads(), count / grain) - 1 : 0;
    struct loop loop = {function, context, count, grain, helpers > 0, 0};
    if (helpers == 0)
        loop_take_part(&loop);
    else if (free_workers() == 0 || !workers->run(&loop, helpers))
        run_on_new_threads(&loop, helpers);
}

void atomic_lower(_Atomic int64_t *least, int64_t value)
{
    int64_t seen = atomic_load(least);
    while (value < seen && !atomic_compare_exchange_weak(least, &seen, value))
        continue;
}

void atomic_raise(_Atomic double *most, double value)
{
    double seen = atomic_load(most);
    while (value > seen && !atomic_compare_exchange_weak(most, &seen, value))
        continue;
}
