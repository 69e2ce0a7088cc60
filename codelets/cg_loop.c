/* On a GPU, the loop of a small system's three steps is one kernel. */
#include "codelets/define.h"

bool iterate_at_once(const struct script *script, void *(*buffers)[STEP_BUFFERS])
{
#if WITH_CUDA
    const struct step *const steps = script->steps;
    struct iterate_call call = {.rounds = script->rounds};
    return script->looped == 3 && read_update_direction_call(&steps[0], buffers[0], &call.direction) &&
           read_spmv_call(&steps[1], buffers[1], &call.product) &&
           read_update_residual_call(&steps[2], buffers[2], &call.residual) && call.product.sums.rule == RULE_ALPHA &&
           call.residual.sums.rule == RULE_BETA && cuda_iterate(&call, starpu_cuda_get_local_stream());
#else
    (void)script, (void)buffers;
    return false;
#endif
}
