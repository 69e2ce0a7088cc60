#include "codelets/capture.h"

#include "base/memory.h"

static _Thread_local struct capture *current;

void capture_begin(struct capture *capture)
{
    capture->outer = current;
    capture->block = 0;
    capture->scratches_used = 0;
    current = capture;
}

void capture_end(struct capture *capture)
{
    current = capture->outer;
}

void capture_free(struct capture *capture)
{
    pool_free(&capture->pool);
    free((void *)capture->scratches);
}

struct capture *current_capture(void)
{
    return current;
}

/* The caller may unregister a handle of its own as soon as the call returns, so such a step is a task at once. */
starcg_status capture_step(struct capture *capture, const struct step *step)
{
    bool lasting = step->where == 0, placed = false;
    for (const struct starpu_data_descr *buffer = step->buffers; buffer < step->buffers + step->buffer_count;
         buffer++) {
        const int32_t home = data_block(buffer->handle);
        lasting = lasting && data_is_pooled(buffer->handle);
        if (home >= 0 && home < builder_blocks(capture->builder) && (!placed || buffer->mode & STARPU_W)) {
            capture->block = home;
            placed = true;
        }
    }
    const struct task_spec spec = step_task(step);
    if (lasting)
        builder_add(capture->builder, capture->block, step);
    else
        builder_add_alone(capture->builder, capture->block, &spec);
    return builder_status(capture->builder);
}

starpu_data_handle_t capture_scratch(struct capture *capture, size_t bytes)
{
    const int64_t index = capture->scratches_used++;
    if (!reserve((void *)&capture->scratches, &capture->scratch_capacity, index + 1, sizeof(starpu_data_handle_t))) {
        builder_fail(capture->builder, STARCG_NO_MEMORY);
        return NULL;
    }
    while (capture->scratch_count <= index)
        capture->scratches[capture->scratch_count++] = NULL;
    starpu_data_handle_t *const scratch = &capture->scratches[index];
    if (*scratch == NULL || starpu_data_get_size(*scratch) < bytes)
        *scratch = pool_message(&capture->pool, 1, bytes);
    builder_fail(capture->builder, capture->pool.status);
    return *scratch;
}
