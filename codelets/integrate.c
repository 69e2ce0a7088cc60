#include "codelets/define.h"

enum { VOLUMES, A, SCRATCH, C };

struct argument {
    struct frame frame;
    struct volume_layout layout;
    int64_t q, grids;
    double dv;
};

_Static_assert(sizeof(struct argument) <= STEP_ARGUMENT_BYTES, "a step must hold the argument");

static struct integrate_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct integrate_call){
        frame->shape,
        volume_view_of(operand_data(buffers, frame, VOLUMES), &argument->layout, frame->shape.type, argument->q),
        argument->grids,
        argument->dv,
        operand_data(buffers, frame, A),
        operand_data(buffers, frame, SCRATCH),
        operand_data(buffers, frame, C)};
}

DEFINE_CODELET(integrate);

void submit_integrate(struct step_target target, const starcg_localised *volumes, int64_t q, int64_t grids, double dv,
                      starpu_data_handle_t a, starpu_data_handle_t scratch, starpu_data_handle_t c)
{
    target.shape.rows = grids * volumes->layout.coefficients;
    const struct argument argument = {frame_of(target), volumes->layout, q, grids, dv};
    const struct starpu_data_descr operands[] = {
        {volumes->packed, STARPU_R}, {a, STARPU_R}, {scratch, STARPU_W}, {c, STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

starcg_status starcg_integrate(const starcg_localised *localised, int64_t q, double dv, starpu_data_handle_t a,
                               starpu_data_handle_t c)
{
    REQUIRE(localised);
    starcg_status status = STARCG_OK;
    int64_t grids = 0;
    TRY(check_grids(localised, q, a, c, &grids));
    starpu_data_handle_t scratch = make_scratch(grids * localised->layout.partials, type_size(localised->type));
    submit_integrate(direct_target(&status, localised->type, 0), localised, q, grids, dv, a, scratch, c);
    drop_scratch(scratch);
    return status;
}
