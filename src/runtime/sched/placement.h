/* Which workers start, how many blocks there are, and who runs each. */
#ifndef STARCG_RUNTIME_SCHED_PLACEMENT_H
#define STARCG_RUNTIME_SCHED_PLACEMENT_H

#include "runtime/machine/device_choice.h"
#include "runtime/starpu/runtime.h"

enum { ANY_WORKER = -1 };

struct placement {
    struct choice choice;
    bool pinned;            /* else the user's policy places the tasks */
    bool fits_gpus;         /* so that their speed sets the pace */
    int32_t first_gpu;      /* its worker, or negative */
    double spare_gpu_bytes; /* on that one, beside the demand */
    int32_t blocks;
    int32_t *workers; /* of each block, or ANY_WORKER */
    double *rooms;    /* the most bytes that each may have */
    double *shares;   /* of the work, in any unit */
    char reason[360], warning[200];
};

/* Decides on the device, acquires the runtime, and places the blocks. A negative `asked_blocks` leaves their
 * number to the cost model. On failure, nothing is held. */
starcg_status placement_create(enum device_choice asked_device, int64_t asked_blocks, const struct cost_model *cost,
                               struct placement *placement);

/* Refuses a block of so many bytes that may go to a GPU with less room, where StarPU would hang. */
starcg_status placement_check_block(const struct placement *placement, int32_t block, double bytes);

/* Makes a block two on the same worker. There is room for that twice. */
void placement_split(struct placement *placement, int32_t block);

/* Leaves the runtime to the caller. */
void placement_free(struct placement *placement);

#endif
