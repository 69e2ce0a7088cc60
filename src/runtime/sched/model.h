/* History-based performance models whose footprint is a size class. Tasks that access about as many bytes share their
 * timings, whatever the matrix. */
#ifndef STARCG_RUNTIME_SCHED_MODEL_H
#define STARCG_RUNTIME_SCHED_MODEL_H

#include <starpu.h>

/* Each class spans a quarter of an octave, that is, a factor of 2^(1/4) in size. */
uint32_t size_class(size_t bytes);

/* The size class of all of a task's buffers together. */
uint32_t buffers_footprint(struct starpu_task *task);

#define MODEL_BY_SIZE(name)                                                                                            \
    {                                                                                                                  \
        .type = STARPU_HISTORY_BASED, .symbol = (name), .footprint = buffers_footprint                                 \
    }

#endif
