#include "codelets/define.h"

enum { Q = SUM_OPERANDS, WEIGHTS, R };

static struct update_residual_call make_call(void *buffers[], const struct frame *frame)
{
    return (struct update_residual_call){frame->shape, sum_target_of(buffers, frame), operand_data(buffers, frame, Q),
                                         operand_data(buffers, frame, WEIGHTS), operand_data(buffers, frame, R)};
}

DEFINE_CODELET(update_residual);
DEFINE_CALL_READER(update_residual);

void submit_update_residual(struct step_target target, starpu_data_handle_t q, starpu_data_handle_t weights,
                            starpu_data_handle_t r, struct sum_handles sums)
{
    const struct frame frame = frame_with_sums(target, sums);
    const struct starpu_data_descr operands[] = {
        SUM_OPERANDS_OF(sums), {q, STARPU_R}, {weights, STARPU_R}, {r, STARPU_RW}};
    add_step(target, &codelet, &frame, sizeof frame, operands, COUNT_OF(operands));
}
