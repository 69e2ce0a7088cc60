/* Placement: which workers start, how many row blocks there are, and which worker owns each block. It is the same
 * under every policy. */
#ifndef STARCG_RUNTIME_SCHED_PLACEMENT_H
#define STARCG_RUNTIME_SCHED_PLACEMENT_H

#include "runtime/machine/device_choice.h"
#include "runtime/starpu/runtime.h"

/* How freely the scheduler may treat a solver's blocks. */
enum latitude {
    LATITUDE_GPU_SWAPS, /* as below, and a GPU may not have room for all its blocks at once */
    LATITUDE_SAME_KIND, /* a task runs on its owner's kind of worker */
    LATITUDE_ANY_WORKER
};

struct placement {
    struct choice choice;
    enum latitude latitude;
    bool fits_gpus;         /* the whole system fits in the GPUs' memory, so their speed sets the pace */
    int32_t first_gpu;      /* the first GPU's worker, or negative */
    double spare_gpu_bytes; /* that GPU's memory beyond its part of the cost model's estimate */
    bool in_use;            /* it counts in the machine's load */
    int32_t blocks;
    int32_t *workers; /* the owner of each block */
    double *rooms;    /* the most bytes that each block may take */
    double *shares;   /* each block's share of the work, in any unit */
    char reason[360], warning[200];
};

/* Decides on the device, acquires the runtime, and places the blocks. A negative `asked_blocks` leaves their
 * number to the cost model. On failure, nothing is held. */
starcg_status placement_create(enum device_choice asked_device, int64_t asked_blocks, const struct cost_model *cost,
                               struct placement *placement);

/* Says whether a call is working on the blocks, as it is after placement_create. Other solvers then make way. */
void placement_set_in_use(struct placement *placement, bool in_use);

/* Fails if a block of `bytes` bytes may go to a GPU with less usable memory, where StarPU would hang. */
starcg_status placement_check_block(const struct placement *placement, int32_t block, double bytes);

/* Splits a block into two on the same worker. The arrays have room for two such splits. */
void placement_split(struct placement *placement, int32_t block);

/* Frees the arrays. The caller still has to call runtime_release. */
void placement_free(struct placement *placement);

#endif
