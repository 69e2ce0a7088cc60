#include <inttypes.h>

#include "codelets/define.h"

enum { FROM, TO };

struct argument {
    struct frame frame;
    struct box box;
    starcg_scalar phase;
};

static struct paste_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    return (struct paste_call){frame->shape, argument->box, argument->phase, operand_data(buffers, frame, FROM),
                               operand_data(buffers, frame, TO)};
}

DEFINE_CODELET(paste);

static int64_t elements_of(int64_t count, const int32_t *shape)
{
    return saturated(saturated(count, shape[0], 0), (int64_t)shape[1] * shape[2], 0);
}

void submit_paste(struct step_target target, struct box box, starcg_scalar phase, starpu_data_handle_t from,
                  starpu_data_handle_t to)
{
    target.shape.rows = elements_of(box.count, box.mode == PASTE_ZERO ? box.outer : box.inner);
    const struct argument argument = {frame_of(target), box, phase};
    const struct starpu_data_descr operands[] = {{elements_of(box.count, box.inner) > 0 ? from : NULL, STARPU_R},
                                                 {to, box.mode == PASTE_KEEP ? STARPU_RW : STARPU_W}};
    add_step(target, &codelet, &argument.frame, sizeof argument, operands, COUNT_OF(operands));
}

static starcg_status check_and_submit(enum paste_mode mode, starcg_type type, const starcg_box *given,
                                      starcg_scalar phase, starpu_data_handle_t a, starpu_data_handle_t b)
{
    REQUIRE(given);
    starcg_status status = STARCG_OK;
    struct box box = {.count = given->count, .mode = mode};
    TRY(check_start(type));
    TRY(check_scalar(type, phase, "the phase"));
    TRY(check_between(given->count, 0, INT64_MAX, "the box's count"));
    for (int32_t axis = 0; axis < 3; axis++) {
        const int64_t inner = given->inner[axis], outer = given->outer[axis], start = given->start[axis];
        TRY(check_between(outer, 0, INT32_MAX, "an outer size"));
        if (inner < 0 || start < 0 || inner > outer || start > outer - inner)
            return FAIL(STARCG_INVALID,
                        "the box does not fit: on axis %d, %" PRId64 " elements from %" PRId64
                        " on must lie within %" PRId64,
                        axis, inner, start, outer);
        box.inner[axis] = (int32_t)inner;
        box.outer[axis] = (int32_t)outer;
        box.start[axis] = (int32_t)start;
    }
    if (a != NULL || elements_of(box.count, box.inner) > 0)
        TRY(check_exactly(a, type_size(type), "a", elements_of(box.count, box.inner)));
    TRY(check_exactly(b, type_size(type), "b", elements_of(box.count, box.outer)));
    TRY(check_distinct(a, b, "a and b"));
    submit_paste(direct_target(&status, type, 0), box, phase, mode == PASTE_CUT ? b : a, mode == PASTE_CUT ? a : b);
    return status;
}

starcg_status starcg_paste(starcg_type type, const starcg_box *box, starpu_data_handle_t a, starpu_data_handle_t b)
{
    return check_and_submit(PASTE_KEEP, type, box, (starcg_scalar){1, 0}, a, b);
}

starcg_status starcg_paste_zero(starcg_type type, const starcg_box *box, starpu_data_handle_t a, starpu_data_handle_t b)
{
    return check_and_submit(PASTE_ZERO, type, box, (starcg_scalar){1, 0}, a, b);
}

starcg_status starcg_cut(starcg_type type, const starcg_box *box, starcg_scalar phase, starpu_data_handle_t b,
                         starpu_data_handle_t a)
{
    return check_and_submit(PASTE_CUT, type, box, phase, a, b);
}
