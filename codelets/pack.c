#include "codelets/define.h"

enum { INDICES, X, WEIGHTS, OUT };

static struct pack_call make_call(void *buffers[], const struct frame *frame)
{
    return (struct pack_call){frame->shape,
                              operand_length(buffers, frame, X) / frame->shape.columns,
                              operand_data(buffers, frame, INDICES),
                              operand_data(buffers, frame, X),
                              operand_data(buffers, frame, WEIGHTS),
                              operand_data(buffers, frame, OUT)};
}

DEFINE_CODELET(pack);

static bool absorb_scaling(struct step *step, const struct scaling *scaling)
{
    return absorb_into(step, scaling, X, WEIGHTS);
}

void submit_pack(struct step_target target, starpu_data_handle_t indices, starpu_data_handle_t x,
                 starpu_data_handle_t out)
{
    const struct frame frame = frame_of(target);
    const struct starpu_data_descr operands[] = {
        [INDICES] = {indices, STARPU_R}, [X] = {x, STARPU_R}, [OUT] = {out, STARPU_W}};
    struct step step;
    make_step(&step, &codelet, &frame, sizeof frame, operands, COUNT_OF(operands));
    step.absorb = absorb_scaling;
    if (target.shape.rows > 0)
        send_step(target, &step);
}
