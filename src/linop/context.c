#include "linop/context.h"

#include "base/error.h"
#include "base/memory.h"
#include "linop/host_function.h"
#include "linop/matrix_free.h"
#include "sparse/distribute.h"

/* Names the operation in the message, and keeps the caller from taking its status for the solver's verdict. */
static starcg_status blame(const starcg_context *context, const char *function, starcg_status status)
{
    char prefix[128];
    if (status == STARCG_OK)
        return status;
    if (*starcg_last_error() == '\0')
        set_error("it returned status %d", (int)status);
    snprintf(prefix, sizeof prefix, "the %s of '%s' failed", function, context->operation->name);
    prefix_error(prefix);
    return status >= STARCG_INVALID && status <= STARCG_DEVICE_ERROR ? status : STARCG_INVALID;
}

/* An operation that is kept only gets to see the new matrix. */
static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    starcg_context *const context = (starcg_context *)op;
    context->source = *source;
    context->capture.builder = op->layout.builder;
    op->facts.factor = 1;
    TRY(own_square(source->matrix, &context->square));
    const bool kept = context->operation != NULL;
    const starcg_operation *const given = &(context->operation = source->operation)->given;
    const struct matrix_free *const own = source->matrix->matrix_free;
    set_error("%s", "");
    if (!kept && given->setup != NULL)
        TRY(blame(context, "setup", given->setup(given->data, context, &context->state)));
    return own != NULL && own->does != NULL && source->operation == &own->operation
               ? own->does->load_values(given->data, context, context->state)
               : STARCG_OK;
}

static void run_apply(starcg_context *context, const struct operands *operands)
{
    const starcg_operation *const given = &context->operation->given;
    struct task_builder *const builder = context->op.layout.builder;
    set_error("%s", "");
    builder_guard(builder);
    context->applying = operands;
    capture_begin(&context->capture);
    const starcg_status status = given->apply(given->data, context->state, context, operands->in, operands->out);
    capture_end(&context->capture);
    context->applying = NULL;
    builder_fail(builder, blame(context, "apply", status != STARCG_OK ? status : builder_status(builder)));
}

static void run_compute(starcg_context *context, const struct operands *operands)
{
    set_error("%s", "");
    builder_fail(context->op.layout.builder, blame(context, "compute", call_host_function(context, operands)));
}

/* A rank whose apply has failed may have left out operations that send messages. Its vote here meets the one that the
 * others take before the first of those. */
static void apply(struct linop *op, const struct operands *operands)
{
    starcg_context *const context = (starcg_context *)op;
    if (builder_status(op->layout.builder) == STARCG_OK)
        (context->operation->given.compute != NULL ? run_compute : run_apply)(context, operands);
    builder_vote_again(op->layout.builder);
}

static void update(struct linop *op, starcg_keep keep)
{
    starcg_context *const context = (starcg_context *)op;
    const struct operation *const operation = context->operation;
    if (keep != STARCG_KEEP_PRECONDITIONER && operation != NULL && operation->given.release != NULL)
        operation->given.release(operation->given.data, context->state);
    starcg_matrix_free(context->square);
    pool_free(&context->of_values);
    context->square = NULL;
    context->inverse_diagonal = NULL;
    if (keep == STARCG_KEEP_PRECONDITIONER)
        return;
    capture_free(&context->capture);
    free(context->whole_in);
    free(context->whole_out);
    pool_free(&context->pool);
    *context = (starcg_context){.op = *op};
}

const struct linop_functions user_functions = {sizeof(starcg_context), setup, NULL, apply, update, NULL};

int32_t starcg_context_blocks(const starcg_context *context)
{
    return context->op.layout.partition->blocks;
}

int64_t starcg_context_first_row(const starcg_context *context, int32_t block)
{
    return context->op.layout.partition->starts[max64(0, min64(block, starcg_context_blocks(context)))];
}

starcg_type starcg_context_type(const starcg_context *context)
{
    return context->op.layout.type;
}

const starcg_matrix *starcg_context_matrix(const starcg_context *context)
{
    return context->square;
}

starcg_status starcg_context_setting(const starcg_context *context, const char *key, const char **text, double *number)
{
    REQUIRE(context && key);
    return settings_read(context->source.settings, key, text, number);
}

starcg_status starcg_context_data(starcg_context *context, const void *elements, int64_t count, size_t size,
                                  starpu_data_handle_t *handle)
{
    REQUIRE(context && handle);
    if (context->applying != NULL || count < 0 || size == 0)
        return FAIL(STARCG_INVALID,
                    "starcg_context_data is for setup, and takes 0 or more elements of 1 or more bytes");
    *handle = pool_vector(&context->pool, count, size);
    if (*handle != NULL && elements != NULL) {
        memcpy(data_acquire(*handle, STARPU_W), elements, (size_t)count * size);
        starpu_data_release(*handle);
    }
    return context->pool.status;
}

static starcg_status check_buffers(const struct task_spec *spec)
{
    const struct starpu_codelet *const codelet = spec->codelet;
    const bool fixed = codelet->nbuffers != STARPU_VARIABLE_NBUFFERS;
    if (spec->buffer_count < 0 || (fixed && spec->buffer_count != codelet->nbuffers))
        return FAIL(STARCG_INVALID, "the codelet %s takes %d buffers, not %d", codelet_name(codelet), codelet->nbuffers,
                    spec->buffer_count);
    for (int32_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].handle == NULL || (fixed && spec->buffers[i].mode != STARPU_CODELET_GET_MODE(codelet, i)))
            return FAIL(STARCG_INVALID, "buffer %d of the codelet %s %s", i, codelet_name(codelet),
                        spec->buffers[i].handle == NULL ? "is NULL" : "has another mode than the codelet declares");
    return STARCG_OK;
}

/* A batch calls the first implementation, on whichever worker it lands, and watches one address of each buffer. */
static bool fits_a_batch(const struct task_spec *spec, uint32_t devices)
{
    const struct starpu_codelet *const codelet = spec->codelet;
    bool fits = (codelet_devices(codelet) & devices) == devices && codelet->can_execute == NULL &&
                codelet->type == STARPU_SEQ && (!(devices & STARPU_CPU) || codelet->cpu_funcs[0] != NULL) &&
                (!(devices & STARPU_CUDA) || (WITH_CUDA && codelet->cuda_flags[0] & STARPU_CUDA_ASYNC)) &&
                spec->buffer_count <= STEP_BUFFERS && spec->argument_bytes <= STEP_ARGUMENT_BYTES;
    for (int32_t i = 0; fits && i < spec->buffer_count; i++) {
        const enum starpu_data_interface_id id = starpu_data_get_interface_id(spec->buffers[i].handle);
        fits = !(spec->buffers[i].mode & ~(STARPU_RW | STARPU_SCRATCH)) &&
               (id == STARPU_VECTOR_INTERFACE_ID || id == STARPU_VARIABLE_INTERFACE_ID ||
                id == STARPU_MATRIX_INTERFACE_ID || id == STARPU_BLOCK_INTERFACE_ID);
    }
    return fits;
}

static starcg_status add_step(starcg_context *context, int32_t block, const struct task_spec *spec, uint32_t flags)
{
    struct task_builder *const builder = context->op.layout.builder;
    if (block < 0 || block >= starcg_context_blocks(context) || flags & ~(uint32_t)STARCG_BATCHABLE)
        return FAIL(STARCG_INVALID, "expected a block from 0 to %d and known flags, found %d and %#x",
                    starcg_context_blocks(context) - 1, block, flags);
    if (block_rows(context->op.layout.partition, block) == 0)
        return STARCG_OK;
    TRY(check_buffers(spec));
    if (!(flags & STARCG_BATCHABLE) || !fits_a_batch(spec, builder_devices(builder, block))) {
        builder_add_alone(builder, block, spec);
        return builder_status(builder);
    }
    struct step step;
    memset(&step, 0, sizeof step);
    step.codelet = spec->codelet;
    step.argument_bytes = (int32_t)spec->argument_bytes;
    for (int32_t i = 0; i < spec->buffer_count; i++)
        step_add_buffer(&step, spec->buffers[i]);
    if (spec->argument_bytes > 0)
        memcpy(step.argument, spec->argument, spec->argument_bytes);
    builder_add(builder, block, &step);
    return builder_status(builder);
}

starcg_status starcg_add_step(starcg_context *context, int32_t block, struct starpu_codelet *codelet,
                              const struct starpu_data_descr *buffers, int32_t buffer_count, const void *argument,
                              size_t argument_size, uint32_t flags)
{
    REQUIRE(context);
    if (context->applying == NULL)
        return FAIL(STARCG_INVALID, "starcg_add_step is for apply");
    const struct task_spec spec = {codelet,       buffers, buffer_count, argument_size > 0 ? argument : NULL,
                                   argument_size, 0};
    const starcg_status status = codelet && (buffers || buffer_count == 0) && (argument || argument_size == 0)
                                     ? add_step(context, block, &spec, flags)
                                     : FAIL(STARCG_INVALID, "starcg_add_step: an argument is NULL");
    builder_fail(context->op.layout.builder, status); /* in case the caller does not look */
    return status;
}
