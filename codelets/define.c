#include "codelets/define.h"

#include "codelets/capture.h"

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

void make_vector_step(struct step *step, struct starpu_codelet *codelet, const struct frame *argument,
                      size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count)
{
    make_step(step, codelet, argument, argument_bytes, operands, count);
    step->streamed = __builtin_popcount(step_frame(step).present >> SUM_OPERANDS);
}

void send_step(struct step_target target, const struct step *step)
{
    if (target.builder != NULL)
        builder_add(target.builder, target.block, step);
    else if (*target.status == STARCG_OK)
        *target.status = current_capture() != NULL ? capture_step(current_capture(), step) : step_submit(step);
}

void add_vector_step(struct step_target target, struct starpu_codelet *codelet, const struct frame *argument,
                     size_t argument_bytes, const struct starpu_data_descr *operands, int32_t count)
{
    struct step step;
    make_vector_step(&step, codelet, argument, argument_bytes, operands, count);
    if (target.shape.rows > 0)
        send_step(target, &step);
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

static int32_t buffer_of(uint32_t present, int32_t operand)
{
    return __builtin_popcount(present & ((1U << operand) - 1));
}

starpu_data_handle_t step_operand(const struct step *step, int32_t operand)
{
    const uint32_t present = step_frame(step).present;
    return present & 1U << operand ? step->buffers[buffer_of(present, operand)].handle : NULL;
}

void set_step_input(struct step *step, int32_t operand, starpu_data_handle_t handle)
{
    const uint32_t before = step_frame(step).present, present = before | 1U << operand;
    struct starpu_data_descr *const buffer = &step->buffers[buffer_of(present, operand)];
    if (present != before) {
        memmove(buffer + 1, buffer, (size_t)(step->buffers + step->buffer_count++ - buffer) * sizeof *buffer);
        memcpy(step->argument + offsetof(struct frame, present), &present, sizeof present);
        step->streamed += step->streamed > 0;
    }
    buffer->handle = handle;
    buffer->mode = STARPU_R;
}

bool absorb_into(struct step *step, const struct scaling *scaling, int32_t input, int32_t weights)
{
    int32_t uses = 0;
    for (int32_t i = 0; i < step->buffer_count; i++)
        uses += step->buffers[i].handle == scaling->y;
    if (uses != 1 || step_operand(step, input) != scaling->y || step_operand(step, weights) != NULL)
        return false;
    set_step_input(step, input, scaling->x);
    set_step_input(step, weights, scaling->weights);
    return true;
}

/* A variable begins as a vector does. */
_Static_assert(offsetof(struct starpu_vector_interface, ptr) == offsetof(struct starpu_variable_interface, ptr), "");

static const struct starpu_vector_interface *find_operand(void *buffers[], const struct frame *frame, int32_t operand)
{
    return frame->present & 1U << operand ? buffers[buffer_of(frame->present, operand)] : NULL;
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
    return (struct sum_target){operand_data(buffers, frame, SUM_SCALARS), operand_data(buffers, frame, SUM_ROOTS),
                               operand_data(buffers, frame, SUM_WORK), (int32_t)max64(frame->height, 0), frame->route};
}

starpu_data_handle_t make_scratch(int64_t count, size_t size)
{
    starpu_data_handle_t scratch = NULL;
    if (count > 0 && current_capture() != NULL)
        return capture_scratch(current_capture(), (size_t)count * size);
    if (count > 0)
        starpu_variable_data_register(&scratch, -1, 0, (size_t)count * size);
    return scratch;
}

void drop_scratch(starpu_data_handle_t scratch)
{
    if (scratch != NULL && current_capture() == NULL)
        starpu_data_unregister_submit(scratch);
}
