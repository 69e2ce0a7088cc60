#include "runtime/starpu/worker_yield.h"

#include <sched.h>
#include <starpu.h>

/* Negative while none is registered. */
static int hook = -1;

static unsigned yield_core(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

void workers_start_yielding(void)
{
    hook = starpu_progression_hook_register(yield_core, NULL);
}

void workers_stop_yielding(void)
{
    if (hook >= 0)
        starpu_progression_hook_deregister(hook);
    hook = -1;
}
