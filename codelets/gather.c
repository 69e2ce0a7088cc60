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
        call.part_rows[call.parts] =
            (int32_t)(operand_length(buffers, frame, FIRST_PART + call.parts) / call.shape.columns);
    }
    return call;
}

DEFINE_CODELET(gather);

void submit_gather(struct site site, const starpu_data_handle_t *parts, int64_t count, starpu_data_handle_t out)
{
    int64_t rows = 0;
    for (int64_t next = 0; next < count && rows < site.shape.rows;) {
        const struct argument argument = {frame_of(site), rows};
        struct operand operands[FIRST_PART + GATHER_PARTS] = {{out, rows == 0 ? STARPU_W : STARPU_RW}};
        int32_t used = FIRST_PART;
        for (; next < count && used < COUNT_OF(operands); next++)
            if (parts[next] != NULL) {
                operands[used++] = (struct operand){parts[next], STARPU_R};
                rows += (int64_t)starpu_vector_get_nx(parts[next]) / site.shape.columns;
            }
        add_step(site, &codelet, &argument.frame, sizeof argument, operands, used);
    }
}
