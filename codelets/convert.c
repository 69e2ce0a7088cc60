#include "codelets/define.h"

enum { STATE, X, WEIGHTS, Y };

struct argument {
    struct frame frame;
    struct conversion by;
};

static struct convert_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct convert_call){frame->shape,
                                 argument->by,
                                 operand_data(buffers, frame, STATE),
                                 operand_data(buffers, frame, X),
                                 operand_data(buffers, frame, WEIGHTS),
                                 operand_data(buffers, frame, Y)};
}

DEFINE_CODELET(convert);

void submit_convert(struct step_target target, struct conversion by, starpu_data_handle_t state, starpu_data_handle_t x,
                    starpu_data_handle_t weights, starpu_data_handle_t y)
{
    const struct argument argument = {frame_of(target), by};
    const struct starpu_data_descr operands[] = {{state, STARPU_R}, {x, STARPU_R}, {weights, STARPU_R}, {y, STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
