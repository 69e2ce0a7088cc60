/* Performance models by size: tasks that touch about as many bytes share their timings, whatever the matrix. */
#ifndef STARCG_RUNTIME_SCHED_MODEL_H
#define STARCG_RUNTIME_SCHED_MODEL_H

#include <starpu.h>

/* The same for sizes within a quarter of an octave. */
uint32_t size_class(size_t bytes);

/* The class of the total size of a task's buffers. */
uint32_t buffers_footprint(struct starpu_task *task);

#define MODEL_BY_SIZE(name)                                                                                            \
    {                                                                                                                  \
        .type = STARPU_HISTORY_BASED, .symbol = (name), .footprint = buffers_footprint                                 \
    }

#endif
