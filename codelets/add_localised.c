#include "codelets/define.h"

enum { VOLUMES, C, A };

struct argument {
    struct frame frame;
    struct volume_layout layout;
    int64_t q, grids;
};

static struct add_localised_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct add_localised_call){
        frame->shape,
        volume_view_of(operand_data(buffers, frame, VOLUMES), &argument->layout, frame->shape.type, argument->q),
        argument->grids, operand_data(buffers, frame, C), operand_data(buffers, frame, A)};
}

DEFINE_CODELET(add_localised);

void submit_add_localised(struct step_target target, const starcg_localised *volumes, int64_t q, int64_t grids,
                          starpu_data_handle_t c, starpu_data_handle_t a)
{
    target.shape.rows = grids * volumes->layout.covered;
    const struct argument argument = {frame_of(target), volumes->layout, q, grids};
    const struct starpu_data_descr operands[] = {{volumes->packed, STARPU_R}, {c, STARPU_R}, {a, STARPU_RW}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

starcg_status starcg_add(const starcg_localised *localised, int64_t q, starpu_data_handle_t c, starpu_data_handle_t a)
{
    REQUIRE(localised);
    starcg_status status = STARCG_OK;
    int64_t grids = 0;
    TRY(check_grids(localised, q, a, c, &grids));
    submit_add_localised(direct_target(&status, localised->type, 0), localised, q, grids, c, a);
    return status;
}
