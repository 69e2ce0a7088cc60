#include "codelets/define.h"

enum { OUT, FIRST_PART };

_Static_assert(FIRST_PART + GATHER_PARTS <= STEP_BUFFERS, "a step must hold the parts");

struct argument {
    struct frame frame;
    int64_t first;
};

static struct gather_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    struct gather_call call = {
        .shape = frame->shape, .first = argument->first, .out = operand_data(buffers, frame, OUT)};
    for (; call.parts < __builtin_popcount(frame->present) - FIRST_PART; call.parts++) {
        call.part[call.parts] = operand_data(buffers, frame, FIRST_PART + call.parts);
        call.part_rows[call.parts] = operand_length(buffers, frame, FIRST_PART + call.parts) / call.shape.columns;
    }
    return call;
}

DEFINE_CODELET(gather);

void submit_gather(struct step_target target, const starpu_data_handle_t *parts, int64_t count,
                   starpu_data_handle_t out)
{
    int64_t rows = 0;
    for (int64_t next = 0; next < count && rows < target.shape.rows;) {
        const struct argument argument = {frame_of(target), rows};
        struct starpu_data_descr operands[FIRST_PART + GATHER_PARTS] = {{out, rows == 0 ? STARPU_W : STARPU_RW}};
        int32_t used = FIRST_PART;
        for (; next < count && used < COUNT_OF(operands); next++)
            if (parts[next] != NULL) {
                operands[used++] = (struct starpu_data_descr){parts[next], STARPU_R};
                rows +=
                    (int64_t)(starpu_data_get_size(parts[next]) / type_size(target.shape.type)) / target.shape.columns;
            }
        add_step(target, &codelet, &argument.frame, sizeof argument, operands, used);
    }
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
