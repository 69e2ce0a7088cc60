#include "codelets/define.h"

void make_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument, size_t argument_bytes,
               const struct starpu_data_descr *operands, int32_t count)
{
    uint32_t present = 0;
    memset(step, 0, sizeof *step);
    step->codelet = codelet;
    for (int32_t i = 0; i < count; i++) {
        if (operands[i].handle == NULL)
            continue;
        present |= 1U << i;
        step_add_buffer(step, operands[i]);
    }
    step->argument_bytes = (int32_t)argument_bytes;
    memcpy(step->argument, argument, argument_bytes);
    memcpy(step->argument + offsetof(struct frame, present), &present, sizeof present);
}

void send_step(struct step_target target, const struct step *step)
{
    if (target.builder != NULL)
        builder_add(target.builder, target.block, step);
    else if (*target.status == STARCG_OK)
        *target.status = step_submit(step);
}

void add_step(struct step_target target, struct starpu_codelet *codelet, const struct frame *argument,
              size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count)
{
    struct step step;
    if (target.shape.rows == 0)
        return;
    make_step(&step, codelet, argument, argument_bytes, operands, count);
    send_step(target, &step);
}

/* A variable begins as a vector does. */
_Static_assert(offsetof(struct starpu_vector_interface, ptr) == offsetof(struct starpu_variable_interface, ptr), "");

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

void *operand_from(void *buffers[], const struct frame *frame, int32_t operand, int64_t first)
{
    char *const data = operand_data(buffers, frame, operand);
    return data != NULL ? data + (size_t)first * type_size(frame->shape.type) : NULL;
}

int64_t operand_length(void *buffers[], const struct frame *frame, int32_t operand)
{
    const struct starpu_vector_interface *const vector = find_operand(buffers, frame, operand);
    if (vector != NULL && vector->id == STARPU_VARIABLE_INTERFACE_ID)
        return (int64_t)(((const struct starpu_variable_interface *)vector)->elemsize / type_size(frame->shape.type));
    return vector != NULL ? (int64_t)vector->nx : 0;
}

struct sum_target sum_target_of(void *buffers[], const struct frame *frame)
{
    return (struct sum_target){operand_data(buffers, frame, SUM_STATE), operand_data(buffers, frame, SUM_ROOTS),
                               operand_data(buffers, frame, SUM_WORK), (int32_t)max64(frame->height, 0), frame->rule};
}

starpu_data_handle_t make_scratch(int64_t count, size_t size)
{
    starpu_data_handle_t scratch = NULL;
    if (count > 0)
        starpu_variable_data_register(&scratch, -1, 0, (size_t)count * size);
    return scratch;
}

void drop_scratch(starpu_data_handle_t scratch)
{
    if (scratch != NULL)
        starpu_data_unregister_submit(scratch);
}
