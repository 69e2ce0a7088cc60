#include "codelets/define.h"

enum { X = SUM_OPERANDS, WEIGHTS, Y };

struct argument {
    struct frame frame;
    struct conversion by;
};

static struct convert_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct convert_call){frame->shape,
                                 argument->by,
                                 operand_data(buffers, frame, SUM_SCALARS),
                                 operand_data(buffers, frame, X),
                                 operand_data(buffers, frame, WEIGHTS),
                                 operand_data(buffers, frame, Y)};
}

DEFINE_CODELET(convert);

static void make_conversion(struct step *step, struct step_target target, struct conversion by,
                            starpu_data_handle_t scalars, struct scaling of)
{
    const struct argument argument = {frame_of(target), by};
    const struct starpu_data_descr operands[] = {[SUM_SCALARS] = {scalars, STARPU_R},
                                                 [X] = {of.x, STARPU_R},
                                                 [WEIGHTS] = {of.weights, STARPU_R},
                                                 [Y] = {of.y, STARPU_W}};
    make_vector_step(step, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

void submit_convert(struct step_target target, struct conversion by, starpu_data_handle_t scalars,
                    starpu_data_handle_t x, starpu_data_handle_t weights, starpu_data_handle_t y)
{
    struct step step;
    make_conversion(&step, target, by, scalars, (struct scaling){x, weights, y});
    if (target.shape.rows > 0)
        send_step(target, &step);
}

void submit_scaling(struct step_target target, starpu_data_handle_t scalars, struct scaling scaling)
{
    struct step step;
    make_conversion(&step, target, (struct conversion){1, 0, target.shape.type, 0}, scalars, scaling);
    if (target.shape.rows > 0)
        builder_add_scaling(target.builder, target.block, &step, scaling);
}
