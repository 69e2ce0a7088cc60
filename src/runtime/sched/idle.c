#include "runtime/sched/idle.h"

#include <sched.h>
#include <time.h>

/* A solve leaves gaps of up to about this many microseconds between its tasks, and waking takes a tenth of it. */
static const double POLLING = 500;

/* StarPU wakes nobody when it pauses or stops, so a sleeper looks up after so many nanoseconds. */
enum { LONGEST_SLEEP = 2000000, SECOND = 1000000000 };

void idler_init(struct idler *idler)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&idler->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&idler->lock, NULL);
    idler->asleep = idler->called = false;
    idler->since = -1;
}

void idler_destroy(struct idler *idler)
{
    pthread_cond_destroy(&idler->wake);
    pthread_mutex_destroy(&idler->lock);
}

void idler_note_work(struct idler *idler)
{
    idler->since = -1;
}

static void sleep_until_called(struct idler *idler)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + LONGEST_SLEEP) / SECOND;
    until.tv_nsec = (until.tv_nsec + LONGEST_SLEEP) % SECOND;
    pthread_mutex_lock(&idler->lock);
    idler->asleep = true;
    while (!idler->called && pthread_cond_timedwait(&idler->wake, &idler->lock, &until) == 0)
        continue;
    idler->asleep = false;
    pthread_mutex_unlock(&idler->lock);
}

void idler_wait(struct idler *idler, double now)
{
    if (idler->since < 0 || (idler->called && atomic_exchange(&idler->called, false)))
        idler->since = now;
    else if (now - idler->since < POLLING)
        sched_yield();
    else
        sleep_until_called(idler);
}

bool idler_wake(struct idler *idler)
{
    if (atomic_exchange(&idler->called, true) || !idler->asleep)
        return false;
    pthread_mutex_lock(&idler->lock);
    pthread_cond_signal(&idler->wake);
    pthread_mutex_unlock(&idler->lock);
    return true;
}
