#include "codelets/define.h"

enum { SCALARS, SLICES, CODES, VALUES, SOURCES, TARGETS, WEIGHTS, B, WORK, X };

static struct triangular_solve_call make_call(void *buffers[], const struct frame *frame)
{
    return (struct triangular_solve_call){.shape = frame->shape,
                                          .scalars = operand_data(buffers, frame, SCALARS),
                                          .slices = operand_data(buffers, frame, SLICES),
                                          .codes = operand_data(buffers, frame, CODES),
                                          .sources = operand_data(buffers, frame, SOURCES),
                                          .targets = operand_data(buffers, frame, TARGETS),
                                          .values = operand_data(buffers, frame, VALUES),
                                          .weights = operand_data(buffers, frame, WEIGHTS),
                                          .b_rows = operand_length(buffers, frame, B) / frame->shape.columns,
                                          .b = operand_data(buffers, frame, B),
                                          .work = operand_data(buffers, frame, WORK),
                                          .x = operand_data(buffers, frame, X)};
}

DEFINE_CODELET(triangular_solve);

void submit_triangular_solve(struct step_target target, const struct triangle_handles *triangle,
                             starpu_data_handle_t scalars, starpu_data_handle_t b, starpu_data_handle_t work,
                             starpu_data_handle_t x)
{
    const struct frame frame = frame_of(target);
    const struct starpu_data_descr operands[] = {{scalars, STARPU_R},
                                                 {triangle->slices, STARPU_R},
                                                 {triangle->codes, STARPU_R},
                                                 {triangle->values, STARPU_R},
                                                 {triangle->sources, STARPU_R},
                                                 {triangle->targets, STARPU_R},
                                                 {triangle->weights, STARPU_R},
                                                 {b, STARPU_R},
                                                 {work, STARPU_W},
                                                 {x, STARPU_W}};
    add_step(target, &codelet, &frame, sizeof frame, operands, COUNT_OF(operands));
}
