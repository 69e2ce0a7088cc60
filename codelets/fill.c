#include "codelets/define.h"

struct argument {
    struct frame frame;
    double value[2];
};

static struct fill_call make_call(void *buffers[], const struct argument *argument)
{
    return (struct fill_call){
        argument->frame.shape, {argument->value[0], argument->value[1]}, operand_data(buffers, &argument->frame, 0)};
}

DEFINE_CODELET(fill);

void submit_fill(struct site site, double real, double imaginary, starpu_data_handle_t x)
{
    const struct argument argument = {frame_of(site), {real, imaginary}};
    add_step(site, &codelet, &argument.frame, sizeof argument, &(struct operand){x, STARPU_W}, 1);
}
