/* What a CPU worker does while it has no task. StarPU's would spin for ever, and so take its core from other programs
 * and from this one's own threads. This one polls briefly, yielding as it does, and then sleeps until it is woken. */
#ifndef STARCG_RUNTIME_SCHED_IDLE_H
#define STARCG_RUNTIME_SCHED_IDLE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct idler {
    _Alignas(64) atomic_bool asleep, called;
    double since; /* when it began to poll, in microseconds; negative while it works */
    pthread_mutex_t lock;
    pthread_cond_t wake;
};

void idler_init(struct idler *idler);
void idler_destroy(struct idler *idler);

/* The worker calls the first when it has found a task, and the second when it has found none. */
void idler_note_work(struct idler *idler);
void idler_wait(struct idler *idler, double now);

/* Has the worker poll again. Says whether it was asleep. */
bool idler_wake(struct idler *idler);

#endif
