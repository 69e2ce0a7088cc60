#include "codelets/define.h"

enum { FIRST_X = SUM_OPERANDS, Y = FIRST_X + MAX_TERMS };

struct argument {
    struct frame frame;
    int32_t terms;
    struct coefficient factors[MAX_TERMS];
};

/* A term that is left out of the operands is y. */
static struct lincomb_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    struct lincomb_call call = {.shape = frame->shape,
                                .terms = argument->terms,
                                .scalars = operand_data(buffers, frame, SUM_SCALARS),
                                .y = operand_data(buffers, frame, Y)};
    for (int32_t i = 0; i < call.terms; i++) {
        const void *const x = operand_data(buffers, frame, FIRST_X + i);
        call.x[i] = x != NULL ? x : call.y;
        call.factors[i] = argument->factors[i];
    }
    return call;
}

DEFINE_CODELET(lincomb);

void submit_lincomb(struct step_target target, starpu_data_handle_t scalars, const struct term *terms, int32_t count,
                    starpu_data_handle_t y)
{
    struct argument argument = {.frame = frame_of(target), .terms = count};
    struct starpu_data_descr operands[] = {[SUM_SCALARS] = {scalars, STARPU_R}, [Y] = {y, STARPU_W}};
    for (int32_t i = 0; i < count; i++) {
        argument.factors[i] = terms[i].factor;
        if (terms[i].vector == y)
            operands[Y].mode = STARPU_RW;
        else
            operands[FIRST_X + i] = (struct starpu_data_descr){terms[i].vector, STARPU_R};
    }
    add_vector_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}
