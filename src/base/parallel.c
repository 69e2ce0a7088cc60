#include "base/parallel.h"

#include <pthread.h>
#include <stdbool.h>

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

static void *take_ranges(void *argument)
{
    struct loop *const loop = argument;
    const bool nested = within_loop;
    within_loop = nested || loop->shared;
    for (int64_t begin; (begin = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
        loop->function(loop->context, begin, loop->count - begin < loop->grain ? loop->count : begin + loop->grain);
    within_loop = nested;
    return NULL;
}

void parallel_for(int64_t count, int64_t grain, range_function *function, void *context)
{
    pthread_t spawned[MAX_THREADS];
    const int64_t ranges = count / grain;
    const int32_t threads = ranges > 1 && !within_loop ? usable_threads() : 1;
    struct loop loop = {function, context, count, grain, threads > 1, 0};
    const struct affinity affinity = loop.shared ? bind_to_share() : (struct affinity){.changed = false};
    int32_t started = 0;
    while (started < MAX_THREADS && started + 1 < threads && started + 1 < ranges &&
           pthread_create(&spawned[started], NULL, take_ranges, &loop) == 0)
        started++;
    take_ranges(&loop);
    while (started > 0)
        pthread_join(spawned[--started], NULL);
    restore_affinity(&affinity);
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
