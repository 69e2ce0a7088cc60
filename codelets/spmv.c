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

/* What a form of the product adds to its handles. */
struct form {
    struct sum_handles sums;
    starpu_data_handle_t addend, weights;
    bool reads_y;
};

static void add_product(struct step_target target, const struct argument *argument, struct product_handles product,
                        struct form form)
{
    form.sums.scalars = form.sums.scalars != NULL ? form.sums.scalars : product.scalars;
    const struct starpu_data_descr operands[] = {SUM_OPERANDS_OF(form.sums),
                                                 [MATRIX] = {product.matrix, STARPU_R},
                                                 [X] = {argument->layout.own > 0 ? product.x : NULL, STARPU_R},
                                                 [GHOSTS] = {product.ghosts, STARPU_R},
                                                 [Y] = {product.y, form.reads_y ? STARPU_RW : STARPU_W},
                                                 [ADDEND] = {form.addend, STARPU_R},
                                                 [WEIGHTS] = {form.weights, STARPU_R},
                                                 [VALUES] = {product.values, STARPU_R}};
    add_vector_step(target, &codelet, &argument->frame, sizeof *argument, operands, COUNT_OF(operands));
}

void submit_spmv(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                 struct sum_handles sums)
{
    const struct argument argument = {frame_with_sums(target, sums), *layout, {{1, 0}, {0, 0}}, {0, 0, 0}};
    add_product(target, &argument, product, (struct form){.sums = sums});
}

void submit_scaled_spmv(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                        struct linear factors, starpu_data_handle_t addend)
{
    const struct argument argument = {frame_of(target), *layout, factors, {0, 0, 0}};
    const bool adds = !is_zero(factors.beta), in_place = addend == product.y;
    add_product(target, &argument, product,
                (struct form){.addend = adds && !in_place ? addend : NULL, .reads_y = adds && in_place});
}

void submit_relax(struct step_target target, const struct sell_layout *layout, struct product_handles product,
                  struct relaxation by, starpu_data_handle_t b, starpu_data_handle_t weights)
{
    const struct argument argument = {frame_of(target), *layout, {{1, 0}, {0, 0}}, by};
    add_product(target, &argument, product,
                (struct form){.addend = b, .weights = weights, .reads_y = by.previous != 0});
}
