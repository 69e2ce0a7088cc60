#include "codelets/define.h"

void make_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument, size_t argument_bytes,
               const struct operand *operands, int32_t count)
{
    uint32_t present = 0;
    memset(step, 0, sizeof *step);
    step->codelet = codelet;
    for (int32_t i = 0; i < count; i++) {
        if (operands[i].handle == NULL)
            continue;
        present |= 1U << i;
        step->handles[step->buffers] = operands[i].handle;
        step->modes[step->buffers++] = operands[i].mode;
    }
    step->argument_bytes = (int32_t)argument_bytes;
    memcpy(step->argument, argument, argument_bytes);
    memcpy(step->argument + offsetof(struct frame, present), &present, sizeof present);
}

void add_step(struct site site, struct starpu_codelet *codelet, const struct frame *argument, size_t argument_bytes,
              const struct operand *operands, int32_t count)
{
    struct step step;
    if (site.shape.rows == 0)
        return;
    make_step(&step, codelet, argument, argument_bytes, operands, count);
    plan_add(site.plan, site.block, &step);
}

static const struct starpu_vector_interface *find_operand(void *buffers[], const struct frame *frame, int32_t operand)
{
    const uint32_t bit = 1U << operand;
    return frame->present & bit ? buffers[__builtin_popcount(frame->present & (bit - 1))] : NULL;
}

void *operand_data(void *buffers[], const struct frame *frame, int32_t operand)
{
    const struct starpu_vector_interface *const vector = find_operand(buffers, frame, operand);
    return vector != NULL ? (void *)vector->ptr : NULL;
}

int64_t operand_length(void *buffers[], const struct frame *frame, int32_t operand)
{
    const struct starpu_vector_interface *const vector = find_operand(buffers, frame, operand);
    return vector != NULL ? (int64_t)vector->nx : 0;
}

struct sum_target sum_target_of(void *buffers[], const struct frame *frame)
{
    return (struct sum_target){operand_data(buffers, frame, SUM_STATE), operand_data(buffers, frame, SUM_ROOTS),
                               operand_data(buffers, frame, SUM_WORK), (int32_t)max64(frame->height, 0), frame->rule};
}
