#include "codelets/define.h"

enum { CENTRE, PADDED, Y };

struct argument {
    struct frame frame;
    struct stencil stencil;
};

static struct stencil_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct stencil_call){frame->shape, argument->stencil, operand_data(buffers, frame, CENTRE),
                                 operand_data(buffers, frame, PADDED), operand_data(buffers, frame, Y)};
}

DEFINE_CODELET(stencil);

void submit_stencil(struct step_target target, struct stencil stencil, starpu_data_handle_t centre,
                    starpu_data_handle_t padded, starpu_data_handle_t y)
{
    const struct argument argument = {frame_of(target), stencil};
    const struct starpu_data_descr operands[] = {{centre, STARPU_R}, {padded, STARPU_R}, {y, STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
