#include "codelets/define.h"

enum { STATE, ROOTS };

static struct reduce_call make_call(void *buffers[], const struct frame *frame)
{
    return (struct reduce_call){frame->shape, frame->rule, operand_data(buffers, frame, ROOTS),
                                operand_data(buffers, frame, STATE)};
}

DEFINE_CODELET(reduce);

/* A kernel that ends with the total can apply the rule itself, which saves a launch. */
static bool fuse_into_sums(struct step *previous, const struct step *step)
{
    struct frame producer, reduction;
    memcpy(&producer, previous->argument, sizeof producer);
    memcpy(&reduction, step->argument, sizeof reduction);
    if (producer.height < 0 || producer.rule != RULE_NONE || reduction.shape.rows != 1 ||
        previous->buffers[SUM_STATE].handle != step->buffers[STATE].handle ||
        previous->buffers[SUM_ROOTS].handle != step->buffers[ROOTS].handle)
        return false;
    producer.rule = reduction.rule;
    memcpy(previous->argument, &producer, sizeof producer);
    previous->buffers[SUM_STATE].mode = STARPU_RW;
    return true;
}

void submit_reduce(struct site site, enum cg_rule rule, starpu_data_handle_t roots, starpu_data_handle_t state)
{
    struct frame frame = frame_of(site);
    const struct starpu_data_descr operands[] = {{state, STARPU_RW}, {roots, STARPU_R}};
    struct step step;
    frame.rule = rule;
    make_step(&step, &codelet, &frame, sizeof frame, operands, COUNT_OF(operands));
    step.fuse = fuse_into_sums;
    send_step(site, &step);
}
