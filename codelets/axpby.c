#include "codelets/define.h"

enum { X, Y };

struct argument {
    struct frame frame;
    struct linear factors;
    int64_t x_first, y_first;
};

static struct axpby_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct axpby_call){frame->shape, argument->factors, operand_from(buffers, frame, X, argument->x_first),
                               operand_from(buffers, frame, Y, argument->y_first)};
}

DEFINE_CODELET(axpby);

void submit_axpby(struct step_target target, struct linear factors, struct part x, struct part y)
{
    if (target.shape.rows == 0)
        return;
    const struct argument argument = {frame_of(target), factors, x.first, y.first};
    const bool whole = starpu_data_get_size(y.handle) == (size_t)target.shape.rows * type_size(target.shape.type);
    const bool reads_x = !is_zero(factors.alpha), reads_y = !is_zero(factors.beta) || (reads_x && x.handle == y.handle);
    const struct starpu_data_descr operands[] = {{reads_x ? x.handle : NULL, STARPU_R},
                                                 {y.handle, whole && !reads_y ? STARPU_W : STARPU_RW}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

starcg_status starcg_axpby(starcg_type type, starcg_scalar alpha, starpu_data_handle_t x, starcg_scalar beta,
                           starpu_data_handle_t y)
{
    starcg_status status = STARCG_OK;
    int64_t count = 0;
    TRY(check_start(type));
    TRY(check_scalar(type, alpha, "alpha"));
    TRY(check_scalar(type, beta, "beta"));
    TRY(count_elements(x, type_size(type), "x", &count));
    TRY(check_exactly(y, type_size(type), "y", count));
    submit_axpby(direct_target(&status, type, count), (struct linear){alpha, beta}, (struct part){x, 0},
                 (struct part){y, 0});
    return status;
}

starcg_status starcg_scale(starcg_type type, starcg_scalar alpha, starpu_data_handle_t x)
{
    return starcg_axpby(type, alpha, x, (starcg_scalar){0, 0}, x);
}
