#include "codelets/define.h"

enum { SCALARS, ROOTS, TOTALS };

struct argument {
    struct frame frame;
    int64_t first_root, first_total; /* in doubles */
};

static struct reduce_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct reduce_call){
        frame->shape, frame->route.recurrences, operand_from(buffers, frame, ROOTS, argument->first_root),
        operand_data(buffers, frame, SCALARS), operand_from(buffers, frame, TOTALS, argument->first_total)};
}

DEFINE_CODELET(reduce);

/* A kernel that ends with the total can run the recurrences itself, which saves a launch. Only a built-in step has the
 * scalars among its buffers, so the first test makes sure that the previous step has a frame. */
static bool fuse_into_sums(struct step *previous, const struct step *step)
{
    const struct frame reduction = step_frame(step);
    if (previous->buffer_count <= SUM_ROOTS || previous->buffers[SUM_SCALARS].handle != step_operand(step, SCALARS) ||
        previous->buffers[SUM_ROOTS].handle != step_operand(step, ROOTS))
        return false;
    struct frame producer = step_frame(previous);
    if (producer.height < 0 || producer.route.recurrences != 0 || reduction.route.recurrences == 0 ||
        reduction.shape.rows != 1)
        return false;
    producer.route.recurrences = reduction.route.recurrences;
    set_step_route(previous, producer.route);
    previous->buffers[SUM_SCALARS].mode = STARPU_RW;
    previous->rewrites |= 1U << REWRITE_REDUCTION;
    return true;
}

static void send_reduce(struct step_target target, recurrence_list recurrences, struct part roots,
                        starpu_data_handle_t scalars, struct part totals)
{
    target.shape.type = STARCG_DOUBLE;
    struct argument argument = {frame_of(target), roots.first, totals.first};
    const struct starpu_data_descr operands[] = {
        {scalars, recurrences != 0 ? STARPU_RW : STARPU_R}, {roots.handle, STARPU_R}, {totals.handle, STARPU_RW}};
    struct step step;
    argument.frame.route.recurrences = recurrences;
    make_step(&step, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
    step.fuse = fuse_into_sums;
    send_step(target, &step);
}

void submit_reduce(struct step_target target, recurrence_list recurrences, struct part roots,
                   starpu_data_handle_t scalars)
{
    send_reduce(target, recurrences, roots, scalars, (struct part){NULL, 0});
}

void submit_total(struct step_target target, starpu_data_handle_t roots, starpu_data_handle_t scalars,
                  struct part totals)
{
    send_reduce(target, 0, (struct part){roots, 0}, scalars, totals);
}
