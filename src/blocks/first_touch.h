/* Host work on blocks, done on the cores of the workers that will use them. Linux puts a page near the core that first
 * touches it, and a pinned block never moves. */
#ifndef STARCG_BLOCKS_FIRST_TOUCH_H
#define STARCG_BLOCKS_FIRST_TOUCH_H

#include "runtime/batch/task_builder.h"

/* It may use parallel_for, but not StarPU, which may be paused. */
typedef starcg_status block_function(void *context, int32_t block);

/* Calls the function for each block, on any thread, and gives a failure if there is one. `plan` may be NULL. */
starcg_status prepare_blocks(const struct task_builder *builder, int32_t blocks, block_function *function,
                             void *context);

#endif
