/* Where a task builder's blocks live, and how data gets there. */
#include "runtime/batch/builder_state.h"
#include "runtime/data/pool.h"
#include "runtime/starpu/worker_binding.h"

void builder_note_transfer(const struct task_builder *builder, struct transfer transfer)
{
    account_charge(builder->account, transfer);
}

void builder_upload(const struct task_builder *builder, int32_t block, starpu_data_handle_t handle)
{
    const int32_t worker = builder->blocks[block].worker;
    if (handle == NULL)
        return;
    data_charge_to(handle, builder->account);
    starpu_data_fetch_on_node(handle, starpu_worker_get_memory_node((unsigned)worker), 0);
}

int32_t builder_gpu_worker(const struct task_builder *builder, int32_t block)
{
    const int32_t worker = builder->blocks[block].worker;
    return worker_device(worker) == STARPU_CUDA && !builder->gpu_swaps ? worker : -1;
}

const cpu_set_t *builder_cores(const struct task_builder *builder, int32_t block)
{
    const int32_t worker = builder->blocks[block].worker;
    return builder->count > 1 && worker_device(worker) == STARPU_CPU ? worker_cores(worker) : NULL;
}
