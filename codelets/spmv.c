#include "codelets/define.h"

enum { MATRIX = SUM_OPERANDS, X, GHOSTS, Y };

struct argument {
    struct frame frame;
    struct sell_layout layout;
};

_Static_assert(sizeof(struct argument) <= STEP_ARGUMENT_BYTES, "a step must hold the argument");

static struct spmv_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct spmv_call){frame->shape,
                              sum_target_of(buffers, frame),
                              argument->layout,
                              sell_view_of(operand_data(buffers, frame, MATRIX), &argument->layout),
                              operand_data(buffers, frame, X),
                              operand_data(buffers, frame, GHOSTS),
                              operand_data(buffers, frame, Y)};
}

DEFINE_CODELET(spmv);

void submit_spmv(struct site site, const struct sell_layout *layout, starpu_data_handle_t matrix,
                 starpu_data_handle_t x, starpu_data_handle_t ghosts, starpu_data_handle_t y, struct sum_handles sums)
{
    const struct argument argument = {frame_with_sums(site, sums), *layout};
    const struct operand operands[] = {
        SUM_OPERANDS_OF(sums), {matrix, STARPU_R}, {x, STARPU_R}, {ghosts, STARPU_R}, {y, STARPU_W}};
    add_step(site, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
