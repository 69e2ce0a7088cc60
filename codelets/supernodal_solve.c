#include "codelets/supernodal_solve.h"

#include "codelets/define.h"
#include "runtime/data/pool.h"

enum { SCALARS, B, WORK, X };

struct argument {
    struct frame frame;
    const struct supernodal_factor *factor;
};

void supernodal_solve(const struct supernodal_solve_call *call)
{
    static void (*const kernels[][TYPE_COUNT])(const struct supernodal_solve_call *) = KERNEL_TABLE(supernodal_solve);
    kernels[simd_level()][call->shape.type](call);
}

static void run_on_cpu(void *buffers[], void *data)
{
    const struct argument *const argument = data;
    const struct frame *const frame = &argument->frame;
    if (!is_spare_worker())
        supernodal_solve(&(struct supernodal_solve_call){
            frame->shape, operand_data(buffers, frame, SCALARS), argument->factor, operand_data(buffers, frame, B),
            operand_data(buffers, frame, WORK), operand_data(buffers, frame, X)});
}

static struct starpu_perfmodel model = MODEL_BY_SIZE("starcg_supernodal_solve");
static struct starpu_codelet codelet = {.name = "starcg_supernodal_solve",
                                        .model = &model,
                                        .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                        .cpu_funcs = {run_on_cpu}};

void submit_supernodal_solve(struct step_target target, const struct supernodal_factor *factor,
                             struct supernodal_handles handles)
{
    const struct argument argument = {frame_of(target), factor};
    const struct starpu_data_descr operands[] = {
        {handles.scalars, STARPU_R}, {handles.b, STARPU_R}, {handles.work, STARPU_W}, {handles.x, STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

void run_supernodal_solve(struct step_target target, const struct supernodal_factor *factor,
                          struct supernodal_handles handles)
{
    builder_store_scalings(target.builder);
    if (builder_flush(target.builder) != STARCG_OK)
        return;
    supernodal_solve(&(struct supernodal_solve_call){
        target.shape, handles.scalars != NULL ? data_acquire(handles.scalars, STARPU_R) : NULL, factor,
        data_acquire(handles.b, STARPU_R), data_acquire(handles.work, STARPU_W), data_acquire(handles.x, STARPU_W)});
    if (handles.scalars != NULL)
        starpu_data_release(handles.scalars);
    starpu_data_release(handles.b);
    starpu_data_release(handles.work);
    starpu_data_release(handles.x);
}
