/* Starting StarPU takes many times as long as a small solve. So in a program that keeps making and freeing solvers, a
 * StarPU on the cores lingers, paused, for a second after the last one. These are the conditions and the timer. */
#ifndef STARCG_RUNTIME_STARPU_LINGER_H
#define STARCG_RUNTIME_STARPU_LINGER_H

#include "runtime/starpu/environment.h"

/* Whether nobody would notice. StarPU saves a policy's performance models only when it stops. And any other library or
 * program that links StarPU may call starpu_init, which would join the paused one instead of starting its own. */
bool linger_is_harmless(void);

/* A hash of all that shapes a start: the counts, StarPU's variables and the thread's affinity. */
uint64_t linger_signature(struct worker_counts counts);

/* Has a thread call `expire` after a second, unless this is called again first. Returns false if there is no thread.
 * Calls must not overlap. */
bool linger_set_timer(void (*expire)(void));

/* Call in the child of a fork, which has no timer thread. */
void linger_forget_timer(void);

#endif
