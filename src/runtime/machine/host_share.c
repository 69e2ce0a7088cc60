/* Creates a starcg_ranks, and divides each host's cores and GPUs among the ranks that run on it. */
#include <sched.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "comm/ranks.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/cuda_driver.h"

/* The cores and the GPUs that a rank got from its launcher. Ranks with the same ones divide them. GPUs are compared by
 * UUID, since under Slurm's control groups each rank calls its own GPU 0. */
struct allocation {
    cpu_set_t cores;
    uint64_t gpus;
};

static starcg_status share_host(const starcg_ranks *host)
{
    struct allocation own = {.gpus = host->all.size > 1 ? cuda_gpus_identity() : 0}, *all = NULL;
    struct host_share share = {.ranks = host->all.size};
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    const starcg_status status = ranks_gather(host, &own, sizeof own, (void **)&all);
    for (int32_t rank = 0; status == STARCG_OK && rank < host->all.size; rank++) {
        const bool same_cores = CPU_EQUAL(&all[rank].cores, &own.cores), same_gpus = all[rank].gpus == own.gpus;
        share.cores.count += same_cores;
        share.cores.index += same_cores && rank < host->all.rank;
        share.gpus.count += same_gpus;
        share.gpus.index += same_gpus && rank < host->all.rank;
    }
    free(all);
    const starcg_status agreed = ranks_conclude(host, AFTER_CALL, status);
    if (agreed == STARCG_OK)
        machine_take_share(share);
    return agreed;
}

starcg_status starcg_ranks_from_handle(int64_t communicator, starcg_ranks **ranks)
{
    REQUIRE(ranks);
    starcg_ranks made = {.holders = 1, .give_back = machine_give_share_back}, host = {0};
    *ranks = NULL;
    TRY(transport_open(communicator, &made.all, &host.all));
    const starcg_status shared = share_host(&host);
    transport_close(host.all);
    starcg_ranks *const kept = shared == STARCG_OK ? allocate(1, sizeof *kept) : NULL;
    const starcg_status status = ranks_conclude(&made, AFTER_CALL, kept != NULL ? STARCG_OK : STARCG_NO_MEMORY);
    if (status == STARCG_OK && kept != NULL) {
        *ranks = memcpy(kept, &made, sizeof made);
        return STARCG_OK;
    }
    if (shared == STARCG_OK)
        machine_give_share_back();
    transport_close(made.all);
    free(kept);
    return status;
}

starcg_status starcg_ranks_start(starcg_ranks **ranks)
{
    REQUIRE(ranks);
    int64_t world = 0;
    *ranks = NULL;
    TRY(transport_start(&world));
    const starcg_status status = starcg_ranks_from_handle(world, ranks);
    if (*ranks != NULL)
        (*ranks)->started_mpi = true;
    else
        transport_stop();
    return status;
}
