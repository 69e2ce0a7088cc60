#include "runtime/sched/model.h"

#include <math.h>

uint32_t size_class(size_t bytes)
{
    return (uint32_t)(4 * log2((double)bytes + 1));
}

uint32_t buffers_footprint(struct starpu_task *task)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < (uint32_t)STARPU_TASK_GET_NBUFFERS(task); i++)
        bytes += starpu_data_get_size(STARPU_TASK_GET_HANDLE(task, i));
    return size_class(bytes);
}
