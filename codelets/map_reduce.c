#include "codelets/define.h"

enum { X, Y, RESULT, SCRATCH };

/* The largest value that a built-in reduction carries. */
enum { BUILT_IN_VALUE = 3 * sizeof(double) };

struct argument {
    struct frame frame;
    const struct starcg_reducer *reducer;
    enum reduction_kind kind;
    int32_t integers;
    int64_t first_byte, result_byte;
    starcg_reduce_job job; /* without its pointers */
};

static struct map_reduce_call make_call(void *buffers[], const struct argument *argument)
{
    const struct frame *const frame = &argument->frame;
    const char *const x = operand_data(buffers, frame, X), *const y = operand_data(buffers, frame, Y);
    struct map_reduce_call call = {frame->shape, argument->reducer, argument->kind, argument->integers, argument->job};
    call.job.x = x != NULL ? x + argument->first_byte : NULL;
    call.job.y = y != NULL ? y + argument->first_byte : call.job.x;
    call.job.result = (char *)operand_data(buffers, frame, RESULT) + argument->result_byte;
    call.job.scratch = operand_data(buffers, frame, SCRATCH);
    return call;
}

DEFINE_CODELET(map_reduce);

struct request {
    struct argument argument;
    size_t element_size, value_size, result_size;
    starpu_data_handle_t x, y, result;
};

static starcg_status check_span(const struct request *request, const starcg_span *given, starcg_span *span)
{
    *span = given != NULL ? *given : (starcg_span){0};
    if (given == NULL)
        TRY(count_elements(request->x, request->element_size, "x", &span->length));
    TRY(check_between(span->first, 0, INT64_MAX, "the span's first"));
    TRY(check_between(span->length, 0, INT64_MAX, "the span's length"));
    TRY(check_between(span->vectors, 0, INT32_MAX / (span->length / STARCG_REDUCE_TILE + 1), "the span's vectors"));
    TRY(check_between(span->stride, 0, INT64_MAX, "the span's stride"));
    TRY(check_between(span->result, 0, INT64_MAX, "the span's result"));
    span->vectors = max64(span->vectors, 1);
    const int64_t end = saturated(span->vectors - 1, span->stride, saturated(1, span->first, span->length));
    TRY(check_at_least(request->x, request->element_size, "x", end));
    if (request->y != NULL)
        TRY((given != NULL ? check_at_least : check_exactly)(request->y, request->element_size, "y", end));
    TRY(check_at_least(request->result, request->result_size, "the result", saturated(1, span->result, span->vectors)));
    TRY(check_distinct(request->x, request->result, "x and the result"));
    return check_distinct(request->y, request->result, "y and the result");
}

static starcg_status submit(struct request *request, starcg_type type, const starcg_span *given, uint32_t flags)
{
    struct argument *const argument = &request->argument;
    starcg_status status = STARCG_OK;
    starcg_span span;
    struct step step;
    if (flags & ~(uint32_t)STARCG_ACCUMULATE)
        return FAIL(STARCG_INVALID, "the flags %#x do not all apply", flags);
    TRY(check_span(request, given, &span));
    if (span.length == 0 && (argument->kind == REDUCE_MIN || argument->kind == REDUCE_MAX))
        return FAIL(STARCG_INVALID, "no elements have no minimum or maximum");
    const struct step_target target = direct_target(&status, type, span.length);
    argument->frame = frame_of(target);
    argument->first_byte = span.first * (int64_t)request->element_size;
    argument->result_byte = span.result * (int64_t)request->result_size;
    argument->job.length = span.length;
    argument->job.vectors = span.vectors;
    argument->job.stride = span.stride;
    argument->job.accumulate = flags != 0;

    const bool whole = starpu_data_get_size(request->result) == (size_t)span.vectors * request->result_size;
    starpu_data_handle_t scratch = make_scratch(
        span.length > STARCG_REDUCE_TILE ? (span.length / 1024 + 4) * span.vectors : 0, request->value_size);
    const struct starpu_data_descr operands[] = {
        {span.length > 0 ? request->x : NULL, STARPU_R},
        {span.length > 0 && request->y != request->x ? request->y : NULL, STARPU_R},
        {request->result, whole && flags == 0 ? STARPU_W : STARPU_RW},
        {scratch, STARPU_W}};
    make_step(&step, &codelet, &argument->frame, sizeof *argument, operands, COUNT_OF(operands));
    step.where = argument->reducer != NULL && argument->reducer->cuda == NULL ? STARPU_CPU : 0;
    send_step(target, &step);
    drop_scratch(scratch);
    return status;
}

static starcg_status submit_built_in(enum reduction_kind kind, starcg_type type, const starcg_span *span,
                                     starpu_data_handle_t x, starpu_data_handle_t y, starpu_data_handle_t result,
                                     uint32_t flags)
{
    const bool real_result = kind == REDUCE_MAGNITUDE || kind == REDUCE_NORM;
    const bool integers = kind <= REDUCE_MAGNITUDE && (type == STARCG_INT32 || type == STARCG_INT64);
    const starcg_type carrier = integers ? type_of(type == STARCG_INT32, false) : type;
    TRY(check_start(carrier));
    if (type_is_complex(type) && (kind == REDUCE_MIN || kind == REDUCE_MAX))
        return FAIL(STARCG_INVALID, "complex numbers have no minimum or maximum");
    struct request request = {{.kind = kind, .integers = integers, .job.parameters = {type_is_single(type)}},
                              type_size(carrier),
                              BUILT_IN_VALUE,
                              integers      ? sizeof(int64_t)
                              : real_result ? type_real_size(type)
                                            : type_size(type),
                              x,
                              y,
                              result};
    return submit(&request, carrier, span, flags);
}

starcg_status starcg_dot(starcg_type type, const starcg_span *span, starpu_data_handle_t x, starpu_data_handle_t y,
                         starpu_data_handle_t result, uint32_t flags)
{
    REQUIRE(y);
    return submit_built_in(flags & STARCG_CONJUGATE && type_is_complex(type) ? REDUCE_CONJUGATE_DOT : REDUCE_DOT, type,
                           span, x, y, result, flags & ~(uint32_t)STARCG_CONJUGATE);
}

starcg_status starcg_norm(starcg_type type, const starcg_span *span, starpu_data_handle_t x,
                          starpu_data_handle_t result, uint32_t flags)
{
    return submit_built_in(REDUCE_NORM, type, span, x, NULL, result, flags);
}

starcg_status starcg_reduce(starcg_reduction reduction, starcg_type type, const starcg_span *span,
                            starpu_data_handle_t x, starpu_data_handle_t result, uint32_t flags)
{
    TRY(check_between(reduction, STARCG_SUM, STARCG_MAX_MAGNITUDE, "the reduction"));
    return submit_built_in((enum reduction_kind)reduction, type, span, x, NULL, result, flags);
}

starcg_status starcg_map_reduce(const starcg_reducer *reducer, const starcg_span *span, starpu_data_handle_t x,
                                starpu_data_handle_t y, const double parameters[4], starpu_data_handle_t result,
                                uint32_t flags)
{
    REQUIRE(reducer);
    TRY(check_start(STARCG_DOUBLE));
    TRY(check_struct(reducer, sizeof *reducer, "starcg_reducer"));
    if (reducer->cpu == NULL || reducer->element_size == 0 || reducer->value_size == 0)
        return FAIL(STARCG_INVALID, "the reducer was not made by STARCG_DEFINE_REDUCER");
    struct request request = {
        {.reducer = reducer}, reducer->element_size, reducer->value_size, reducer->value_size, x, y, result};
    if (parameters != NULL)
        memcpy(request.argument.job.parameters, parameters, sizeof request.argument.job.parameters);
    return submit(&request, STARCG_DOUBLE, span, flags);
}
