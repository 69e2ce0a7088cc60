#include "codelets/define.h"

enum { X = SUM_OPERANDS, Y };

static struct dot_call make_call(void *buffers[], const struct frame *frame)
{
    return (struct dot_call){frame->shape, sum_target_of(buffers, frame), operand_data(buffers, frame, X),
                             operand_data(buffers, frame, Y)};
}

DEFINE_CODELET(dot);

void submit_dot(struct step_target target, starpu_data_handle_t x, starpu_data_handle_t y, struct sum_handles sums)
{
    const struct frame frame = frame_with_sums(target, sums);
    const struct starpu_data_descr operands[] = {SUM_OPERANDS_OF(sums), {x, STARPU_R}, {y, STARPU_R}};
    add_step(target, &codelet, &frame, sizeof frame, operands, COUNT_OF(operands));
}
