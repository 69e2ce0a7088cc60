#include "codelets/define.h"

enum { X = SUM_OPERANDS, Y, WEIGHTS };

struct argument {
    struct frame frame;
    int64_t bilinear;
};

static struct dot_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct dot_call){frame->shape,
                             sum_target_of(buffers, frame),
                             argument->bilinear != 0,
                             operand_data(buffers, frame, X),
                             operand_data(buffers, frame, Y),
                             operand_data(buffers, frame, WEIGHTS)};
}

DEFINE_CODELET(dot);

static bool absorb_scaling(struct step *step, const struct scaling *scaling)
{
    return absorb_into(step, scaling, Y, WEIGHTS);
}

/* Only a dot whose imaginary part is zero or unwanted comes here. */
static bool fuse_into_residual(struct step *previous, const struct step *step)
{
    const struct sum_route own = step_frame(step).route;
    if (step_operand(step, X) != step_operand(step, Y) || roots_mode(own) != STARPU_RW)
        return false;
    for (int32_t operand = 0; operand < SUM_OPERANDS; operand++)
        if (previous->buffer_count <= operand || previous->buffers[operand].handle != step_operand(step, operand))
            return false;
    const int32_t source = sum_with_residual(previous, step_operand(step, X), step_operand(step, WEIGHTS));
    if (source < 0)
        return false;
    struct sum_route route = step_frame(previous).route;
    for (int32_t slot = 0; slot < SUM_SLOTS; slot++)
        if (own.sources[slot] != SLOT_KEPT)
            route.sources[slot] = (int8_t)(own.sources[slot] == 0 ? source : SLOT_CLEARED);
    set_step_route(previous, route);
    previous->rewrites |= step->rewrites;
    return true;
}

void submit_dot(struct step_target target, bool bilinear, starpu_data_handle_t x, starpu_data_handle_t y,
                struct sum_handles sums)
{
    const bool is_complex = type_is_complex(target.shape.type);
    const struct argument argument = {frame_with_sums(target, sums), bilinear && is_complex};
    const struct starpu_data_descr operands[] = {SUM_OPERANDS_OF(sums), {x, STARPU_R}, {y, STARPU_R}};
    const bool real_part_alone = !is_complex || memchr(sums.route.sources, 1, SUM_SLOTS) == NULL;
    struct step step;
    make_vector_step(&step, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
    step.absorb = absorb_scaling;
    step.fuse = real_part_alone && !argument.bilinear ? fuse_into_residual : NULL;
    if (target.shape.rows > 0)
        send_step(target, &step);
}
