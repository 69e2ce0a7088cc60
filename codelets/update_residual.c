#include "codelets/define.h"

enum { Q = SUM_OPERANDS, WEIGHTS, R };

struct argument {
    struct frame frame;
    struct coefficient keep, alpha;
};

static struct update_residual_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct update_residual_call){frame->shape,
                                         sum_target_of(buffers, frame),
                                         argument->keep,
                                         argument->alpha,
                                         operand_data(buffers, frame, Q),
                                         operand_data(buffers, frame, WEIGHTS),
                                         operand_data(buffers, frame, R)};
}

DEFINE_CODELET(update_residual);
DEFINE_CALL_READER(update_residual);

int32_t sum_with_residual(struct step *step, starpu_data_handle_t r, starpu_data_handle_t weights)
{
    if (step->codelet != &codelet || step_operand(step, R) != r || step_frame(step).route.recurrences != 0)
        return -1;
    if (weights == NULL)
        return RESIDUAL_RR;
    if (step_operand(step, WEIGHTS) != NULL && step_operand(step, WEIGHTS) != weights)
        return -1;
    set_step_input(step, WEIGHTS, weights);
    return RESIDUAL_RWR;
}

void submit_update_residual(struct step_target target, struct coefficient keep, starpu_data_handle_t r,
                            struct coefficient alpha, starpu_data_handle_t q, starpu_data_handle_t weights,
                            struct sum_handles sums)
{
    const struct argument argument = {frame_with_sums(target, sums), keep, alpha};
    const struct starpu_data_descr operands[] = {
        SUM_OPERANDS_OF(sums), {q, STARPU_R}, {weights, STARPU_R}, {r, STARPU_RW}};
    add_vector_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
