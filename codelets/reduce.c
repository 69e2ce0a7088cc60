#include "codelets/define.h"

enum { STATE, ROOTS, TOTALS };

struct argument {
    struct frame frame;
    int64_t first_root, first_total; /* in doubles */
};

static struct reduce_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct reduce_call){frame->shape, frame->rule, operand_from(buffers, frame, ROOTS, argument->first_root),
                                operand_data(buffers, frame, STATE),
                                operand_from(buffers, frame, TOTALS, argument->first_total)};
}

DEFINE_CODELET(reduce);

/* A kernel that ends with the total can apply the rule itself, which saves a launch. */
static bool fuse_into_sums(struct step *previous, const struct step *step)
{
    struct frame producer, reduction;
    memcpy(&producer, previous->argument, sizeof producer);
    memcpy(&reduction, step->argument, sizeof reduction);
    if (producer.height < 0 || producer.rule != RULE_NONE || reduction.rule == RULE_NONE || reduction.shape.rows != 1 ||
        previous->buffers[SUM_STATE].handle != step->buffers[STATE].handle ||
        previous->buffers[SUM_ROOTS].handle != step->buffers[ROOTS].handle)
        return false;
    producer.rule = reduction.rule;
    memcpy(previous->argument, &producer, sizeof producer);
    previous->buffers[SUM_STATE].mode = STARPU_RW;
    return true;
}

static void send_reduce(struct step_target target, enum cg_rule rule, struct part roots, starpu_data_handle_t state,
                        struct part totals)
{
    target.shape.type = STARCG_DOUBLE;
    struct argument argument = {frame_of(target), roots.first, totals.first};
    const struct starpu_data_descr operands[] = {
        {state, rule != RULE_NONE ? STARPU_RW : STARPU_R}, {roots.handle, STARPU_R}, {totals.handle, STARPU_RW}};
    struct step step;
    argument.frame.rule = rule;
    make_step(&step, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
    step.fuse = fuse_into_sums;
    send_step(target, &step);
}

void submit_reduce(struct step_target target, enum cg_rule rule, struct part roots, starpu_data_handle_t state)
{
    send_reduce(target, rule, roots, state, (struct part){NULL, 0});
}

void submit_total(struct step_target target, starpu_data_handle_t roots, starpu_data_handle_t state, struct part totals)
{
    send_reduce(target, RULE_NONE, (struct part){roots, 0}, state, totals);
}
