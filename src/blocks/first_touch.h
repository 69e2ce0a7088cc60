/* First-touch placement: a block is prepared on the cores of the worker that will use it. Linux puts a page on the NUMA
 * node that first touches it, and a block stays with its owner. */
#ifndef STARCG_BLOCKS_FIRST_TOUCH_H
#define STARCG_BLOCKS_FIRST_TOUCH_H

#include "runtime/batch/task_builder.h"

/* Prepares one block. It may call parallel_for, but not StarPU, which may be paused. */
typedef starcg_status block_function(void *context, int32_t block);

/* Calls `function` for each block, on any thread, and gives the first failure. `builder` may be NULL. */
starcg_status prepare_blocks(const struct task_builder *builder, int32_t blocks, block_function *function,
                             void *context);

#endif
