#include "linop/host_function.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

static bool column_has_stopped(starpu_data_handle_t scalars)
{
    if (scalars == NULL)
        return false;
    const bool stopped = has_stopped(data_acquire(scalars, STARPU_R), 0);
    starpu_data_release(scalars);
    return stopped;
}

/* StarPU lets no task read a handle that was never written. A step that the stop mask skips counts as a write. */
static void mark_as_written(const struct vector_layout *layout, const struct operands *operands)
{
    EACH_BLOCK (*layout, block)
        submit_convert(block_target(layout, block), (struct conversion){1, 0, layout->type, 0}, operands->scalars,
                       operands->in[block], NULL, operands->out[block]);
}

/* Copies the blocks to the whole vector for STARPU_R, and from it for STARPU_W. */
static void copy_blocks(const struct vector_layout *layout, block_vector blocks, enum starpu_data_access_mode mode,
                        void *whole)
{
    const size_t size = type_size(layout->type);
    EACH_BLOCK (*layout, block) {
        if (blocks[block] == NULL)
            continue;
        void *const own = data_acquire(blocks[block], mode);
        void *const part = (char *)whole + (size_t)layout->partition->starts[block] * size;
        memcpy(mode == STARPU_R ? part : own, mode == STARPU_R ? own : part,
               (size_t)block_rows(layout->partition, block) * size);
        starpu_data_release(blocks[block]);
    }
}

starcg_status call_host_function(starcg_context *context, const struct operands *operands)
{
    const struct vector_layout *const layout = &context->op.layout;
    const starcg_operation *const given = &context->operation->given;
    const int64_t rows = layout->partition->starts[layout->partition->blocks];
    if (context->whole_in == NULL)
        context->whole_in = allocate(rows, type_size(layout->type));
    if (context->whole_out == NULL)
        context->whole_out = allocate(rows, type_size(layout->type));
    if (context->whole_in == NULL || context->whole_out == NULL)
        return STARCG_NO_MEMORY;
    builder_store_scalings(layout->builder);
    TRY(builder_flush(layout->builder));
    if (column_has_stopped(operands->scalars)) {
        mark_as_written(layout, operands);
        return STARCG_OK;
    }
    copy_blocks(layout, operands->in, STARPU_R, context->whole_in);
    TRY(builder_check_fault(layout->builder));
    TRY(given->compute(given->data, context->state, layout->type, context->whole_in, context->whole_out));
    copy_blocks(layout, operands->out, STARPU_W, context->whole_out);
    return STARCG_OK;
}
