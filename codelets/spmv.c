#include "codelets/define.h"

enum { MATRIX = SUM_OPERANDS, X, GHOSTS, Y, ADDEND, WEIGHTS, VALUES };

struct argument {
    struct frame frame;
    struct sell_layout layout;
    struct linear factors;
    struct relaxation relaxation;
};

_Static_assert(sizeof(struct argument) <= STEP_ARGUMENT_BYTES, "a step must hold the argument");

static struct spmv_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    const struct linear factors = argument->factors;
    void *const y = operand_data(buffers, frame, Y), *const addend = operand_data(buffers, frame, ADDEND);
    struct sell_view matrix = sell_view_of(operand_data(buffers, frame, MATRIX), &argument->layout);
    if (frame->present & 1U << VALUES)
        matrix.values = operand_data(buffers, frame, VALUES);
    return (struct spmv_call){.shape = frame->shape,
                              .sums = sum_target_of(buffers, frame),
                              .layout = argument->layout,
                              .matrix = matrix,
                              .x = operand_data(buffers, frame, X),
                              .ghosts = operand_data(buffers, frame, GHOSTS),
                              .y = y,
                              .scaled = factors.alpha.re != 1 || factors.alpha.im != 0 || !is_zero(factors.beta),
                              .factors = factors,
                              .addend = addend != NULL || argument->relaxation.step != 0 ? addend : y,
                              .relaxation = argument->relaxation,
                              .weights = operand_data(buffers, frame, WEIGHTS)};
}

DEFINE_CODELET(spmv);
DEFINE_CALL_READER(spmv);

void submit_spmv(struct step_target target, const struct sell_layout *layout, starpu_data_handle_t matrix,
                 starpu_data_handle_t x, starpu_data_handle_t ghosts, starpu_data_handle_t y, struct sum_handles sums)
{
    const struct argument argument = {frame_with_sums(target, sums), *layout, {{1, 0}, {0, 0}}, {0, 0, 0}};
    const struct starpu_data_descr operands[] = {
        SUM_OPERANDS_OF(sums), {matrix, STARPU_R}, {x, STARPU_R}, {ghosts, STARPU_R}, {y, STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

void submit_scaled_spmv(struct step_target target, const struct sell_layout *layout, starpu_data_handle_t matrix,
                        struct linear factors, starpu_data_handle_t x, starpu_data_handle_t y, starpu_data_handle_t z)
{
    const struct argument argument = {frame_of(target), *layout, factors, {0, 0, 0}};
    const bool reads = !is_zero(factors.beta);
    const struct starpu_data_descr operands[] = {[MATRIX] = {matrix, STARPU_R},
                                                 [X] = {layout->own > 0 ? x : NULL, STARPU_R},
                                                 [Y] = {z, reads && y == z ? STARPU_RW : STARPU_W},
                                                 [ADDEND] = {reads && y != z ? y : NULL, STARPU_R}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

void submit_relax(struct step_target target, const struct sell_layout *layout, struct relaxation by,
                  struct relax_handles handles)
{
    const struct argument argument = {frame_of(target), *layout, {{1, 0}, {0, 0}}, by};
    const struct starpu_data_descr operands[] = {[SUM_STATE] = {handles.state, STARPU_R},
                                                 [MATRIX] = {handles.matrix, STARPU_R},
                                                 [X] = {handles.x, STARPU_R},
                                                 [GHOSTS] = {handles.ghosts, STARPU_R},
                                                 [Y] = {handles.y, by.previous != 0 ? STARPU_RW : STARPU_W},
                                                 [ADDEND] = {handles.b, STARPU_R},
                                                 [WEIGHTS] = {handles.weights, STARPU_R},
                                                 [VALUES] = {handles.values, STARPU_R}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
