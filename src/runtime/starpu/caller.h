/* What a call borrows from the host program's thread. StarPU and the setup choose CUDA devices on it, and a rank keeps
 * it on its share of the cores, which the threads that it makes inherit. */
#ifndef STARCG_RUNTIME_STARPU_CALLER_H
#define STARCG_RUNTIME_STARPU_CALLER_H

#include "base/resources.h"
#include "runtime/starpu/cuda_driver.h"

struct caller {
    void *cuda_context;
    struct affinity affinity;
};

static inline struct caller caller_borrow(void)
{
    const struct caller caller = {cuda_current_context(), bind_to_share()};
    cuda_go_home();
    return caller;
}

static inline void caller_restore(const struct caller *caller)
{
    cuda_restore_context(caller->cuda_context);
    restore_affinity(&caller->affinity);
}

#endif
