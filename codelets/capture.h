/* While a user's `apply` runs, the public operations that it calls on that thread become steps of its solver, in the
 * order of the calls. */
#ifndef STARCG_CODELETS_CAPTURE_H
#define STARCG_CODELETS_CAPTURE_H

#include "runtime/batch/task_builder.h"
#include "runtime/data/pool.h"

/* It starts zeroed but for the builder, and serves one `apply` after another. */
struct capture {
    struct task_builder *builder;
    struct capture *outer; /* of the `apply` that called this one, or NULL */
    int32_t block;         /* of the last step */

    /* The same calls get the same scratch each time, so that their batch can be used again. */
    struct pool pool;
    starpu_data_handle_t *scratches;
    int64_t scratch_count, scratch_capacity, scratches_used;
};

void capture_begin(struct capture *capture);
void capture_end(struct capture *capture);

/* Only once the builder has been waited for. */
void capture_free(struct capture *capture);

/* This thread's, or NULL. */
struct capture *current_capture(void);

/* Adds the step to the block that its vectors belong to. */
starcg_status capture_step(struct capture *capture, const struct step *step);

/* At least so many bytes; NULL after a failure, which goes to the builder. */
starpu_data_handle_t capture_scratch(struct capture *capture, size_t bytes);

#endif
