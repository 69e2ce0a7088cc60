/* On a GPU, the loop of a small system's three steps is one kernel. */
#include "codelets/define.h"

bool run_cg_loop(const struct step_list *list, void *(*buffers)[STEP_BUFFERS])
{
#if WITH_CUDA
    const struct step *const steps = list->steps;
    struct cg_loop_call call = {.rounds = list->rounds};
    return list->looped == 3 && read_update_direction_call(&steps[0], buffers[0], &call.direction) &&
           read_spmv_call(&steps[1], buffers[1], &call.product) &&
           read_update_residual_call(&steps[2], buffers[2], &call.residual) && call.product.sums.rule == RULE_ALPHA &&
           call.residual.sums.rule == RULE_BETA && cuda_cg_loop(&call, starpu_cuda_get_local_stream());
#else
    (void)list, (void)buffers;
    return false;
#endif
}
