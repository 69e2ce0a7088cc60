#include "codelets/define.h"

enum { OUT, FIRST_PART };

_Static_assert(FIRST_PART + GATHER_PARTS <= STEP_BUFFERS, "a step must hold the parts");

struct argument {
    struct frame frame;
    int64_t first;
    struct row_range ranges[GATHER_PARTS];
};

_Static_assert(sizeof(struct argument) <= STEP_ARGUMENT_BYTES, "a step must hold the ranges");

static struct gather_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    struct gather_call call = {
        .shape = frame->shape, .first = argument->first, .out = operand_data(buffers, frame, OUT)};
    for (; call.parts < __builtin_popcount(frame->present) - FIRST_PART; call.parts++) {
        const struct row_range range = argument->ranges[call.parts];
        call.part[call.parts] = operand_from(buffers, frame, FIRST_PART + call.parts, range.first);
        call.part_rows[call.parts] = range.count;
        call.part_stride[call.parts] = operand_length(buffers, frame, FIRST_PART + call.parts) / call.shape.columns;
    }
    return call;
}

DEFINE_CODELET(gather);

static struct row_range all_rows(starpu_data_handle_t handle, struct shape shape)
{
    return (struct row_range){0,
                              (uint32_t)(starpu_data_get_size(handle) / type_size(shape.type) / (size_t)shape.columns)};
}

void submit_gather_rows(struct step_target target, const starpu_data_handle_t *parts, const struct row_range *ranges,
                        int64_t count, starpu_data_handle_t out)
{
    int64_t rows = 0;
    for (int64_t next = 0; next < count && rows < target.shape.rows;) {
        struct argument argument = {.frame = frame_of(target), .first = rows};
        struct starpu_data_descr operands[FIRST_PART + GATHER_PARTS] = {{out, rows == 0 ? STARPU_W : STARPU_RW}};
        int32_t used = FIRST_PART;
        for (; next < count && used < COUNT_OF(operands); next++)
            if (parts[next] != NULL) {
                const struct row_range range = ranges != NULL ? ranges[next] : all_rows(parts[next], target.shape);
                argument.ranges[used - FIRST_PART] = range;
                operands[used++] = (struct starpu_data_descr){parts[next], STARPU_R};
                rows += range.count;
            }
        add_step(target, &codelet, &argument.frame, sizeof argument, operands, used);
    }
}

void submit_gather(struct step_target target, const starpu_data_handle_t *parts, int64_t count,
                   starpu_data_handle_t out)
{
    submit_gather_rows(target, parts, NULL, count, out);
}

starcg_status starcg_copy(starcg_type type, starpu_data_handle_t x, starpu_data_handle_t y)
{
    starcg_status status = STARCG_OK;
    int64_t count = 0;
    TRY(check_start(type));
    TRY(count_elements(x, type_size(type), "x", &count));
    TRY(check_exactly(y, type_size(type), "y", count));
    if (x != y)
        submit_gather(direct_target(&status, type, count), &x, 1, y);
    return status;
}
