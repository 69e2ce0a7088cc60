/* Which workers start, how many blocks there are, and who runs each. */
#ifndef STARCG_RUNTIME_PLACEMENT_H
#define STARCG_RUNTIME_PLACEMENT_H

#include "base/options.h"
#include "runtime/runtime.h"

enum { ANY_WORKER = -1 };

/* What a solve asks of the machine. Sizes are in bytes. */
struct demand {
    double traffic; /* moved by an iteration */
    double memory;
    uint32_t devices; /* of STARPU_CPU and STARPU_CUDA, those that suit the user's codelets */
    bool needs_core;  /* one of those may run only on the CPU */
    int32_t max_blocks;
};

struct placement {
    enum device_choice device; /* never DEVICE_AUTO */
    int32_t blocks;
    int32_t *workers; /* of each block; ANY_WORKER where the user's policy decides */
    double *shares;   /* of the work, in any unit */
};

/* Decides on the device, acquires the runtime, and places the blocks. On failure, nothing is held. */
starcg_status placement_create(const struct starcg_options *options, struct demand demand, struct placement *placement);

/* Leaves the runtime to the caller. */
void placement_free(struct placement *placement);

const char *device_name(enum device_choice device);

#endif
