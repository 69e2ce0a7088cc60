#include "codelets/define.h"

enum { Z = SUM_OPERANDS, WEIGHTS, X, P };

struct argument {
    struct frame frame;
    struct coefficient step, beta;
    int64_t last;
};

static struct update_direction_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct update_direction_call){frame->shape,
                                          argument->step,
                                          argument->beta,
                                          argument->last != 0,
                                          operand_data(buffers, frame, SUM_SCALARS),
                                          operand_data(buffers, frame, Z),
                                          operand_data(buffers, frame, WEIGHTS),
                                          operand_data(buffers, frame, X),
                                          operand_data(buffers, frame, P)};
}

DEFINE_CODELET(update_direction);
DEFINE_CALL_READER(update_direction);

static bool absorb_scaling(struct step *step, const struct scaling *scaling)
{
    return absorb_into(step, scaling, Z, WEIGHTS);
}

void submit_update_direction(struct step_target target, struct direction_update update)
{
    const struct argument argument = {frame_of(target), update.step, update.beta, update.last};
    const struct starpu_data_descr operands[] = {[SUM_SCALARS] = {update.scalars, STARPU_R},
                                                 [Z] = {update.z, STARPU_R},
                                                 [X] = {update.x, STARPU_RW},
                                                 [P] = {update.p, STARPU_RW}};
    struct step step;
    make_vector_step(&step, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
    step.absorb = absorb_scaling;
    if (target.shape.rows > 0)
        send_step(target, &step);
}
