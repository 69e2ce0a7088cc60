#include "codelets/define.h"

enum { STATE, Z, WEIGHTS, X, P };

struct argument {
    struct frame frame;
    int64_t phase;
};

static struct update_direction_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct update_direction_call){frame->shape,
                                          (enum cg_phase)argument->phase,
                                          operand_data(buffers, frame, STATE),
                                          operand_data(buffers, frame, Z),
                                          operand_data(buffers, frame, WEIGHTS),
                                          operand_data(buffers, frame, X),
                                          operand_data(buffers, frame, P)};
}

DEFINE_CODELET(update_direction);
DEFINE_CALL_READER(update_direction);

void submit_update_direction(struct step_target target, enum cg_phase phase, starpu_data_handle_t state,
                             starpu_data_handle_t z, starpu_data_handle_t weights, starpu_data_handle_t x,
                             starpu_data_handle_t p)
{
    const struct argument argument = {frame_of(target), phase};
    const struct starpu_data_descr operands[] = {
        {state, STARPU_R}, {z, STARPU_R}, {weights, STARPU_R}, {x, STARPU_RW}, {p, STARPU_RW}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
