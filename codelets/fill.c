#include "codelets/define.h"

struct argument {
    struct frame frame;
    starcg_scalar value;
};

static struct fill_call make_call(void *buffers[], const struct argument *argument)
{
    return (struct fill_call){argument->frame.shape, argument->value, operand_data(buffers, &argument->frame, 0)};
}

DEFINE_CODELET(fill);

void submit_fill(struct step_target target, double real, double imaginary, starpu_data_handle_t x)
{
    const struct argument argument = {frame_of(target), {real, imaginary}};
    add_step(target, &codelet, &argument.frame, sizeof argument, &(struct starpu_data_descr){x, STARPU_W}, 1);
}

starcg_status starcg_fill(starcg_type type, starcg_scalar value, starpu_data_handle_t x)
{
    starcg_status status = STARCG_OK;
    int64_t count = 0;
    TRY(check_start(type));
    TRY(check_scalar(type, value, "the value"));
    TRY(count_elements(x, type_size(type), "x", &count));
    submit_fill(direct_target(&status, type, count), value.re, value.im, x);
    return status;
}

starcg_status starcg_zero(starcg_type type, starpu_data_handle_t x)
{
    return starcg_fill(type, (starcg_scalar){0, 0}, x);
}
