#include "blocks/first_touch.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/resources.h"
#include "runtime/machine/machine.h"

struct job {
    const struct task_builder *builder;
    block_function *function;
    void *context;
    _Atomic starcg_status status;
    char message[512];
};

static void prepare_on_core(void *context, int64_t block, int64_t end)
{
    struct job *const job = context;
    const cpu_set_t *const cores = builder_cores(job->builder, (int32_t)block);
    cpu_set_t own;
    starcg_status none = STARCG_OK;
    (void)end;
    if (cores == NULL || job->status != STARCG_OK)
        return;
    const bool moved = machine_topology()->all_numa_nodes > 1 && sched_getaffinity(0, sizeof own, &own) == 0 &&
                       sched_setaffinity(0, sizeof *cores, cores) == 0;
    const starcg_status status = job->function(job->context, (int32_t)block);
    if (moved)
        sched_setaffinity(0, sizeof own, &own);
    if (status != STARCG_OK && atomic_compare_exchange_strong(&job->status, &none, status))
        snprintf(job->message, sizeof job->message, "%s", starcg_last_error());
}

/* If the blocks occupy fewer than half of the cores, it is faster for all cores to prepare each block in turn. A GPU's
 * block is always prepared that way. */
starcg_status prepare_blocks(const struct task_builder *builder, int32_t blocks, block_function *function,
                             void *context)
{
    struct job job = {builder, function, context, STARCG_OK, ""};
    int32_t on_cores = 0;
    for (int32_t block = 0; builder != NULL && block < blocks; block++)
        on_cores += builder_cores(builder, block) != NULL;
    const bool first_touch = on_cores > 1 && 2 * on_cores >= parallel_threads();
    for (int32_t block = 0; block < blocks; block++)
        if (!first_touch || builder_cores(builder, block) == NULL)
            TRY(function(context, block));
    if (first_touch)
        parallel_for(blocks, 1, prepare_on_core, &job);
    return job.status == STARCG_OK ? STARCG_OK : FAIL(job.status, "%s", job.message);
}
