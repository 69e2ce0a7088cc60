/* Which kinds of worker a solve gets. It is decided before StarPU starts, so that a small system never waits for a GPU.
 */
#ifndef STARCG_RUNTIME_MACHINE_DEVICE_CHOICE_H
#define STARCG_RUNTIME_MACHINE_DEVICE_CHOICE_H

#include "runtime/machine/cost_model.h"
#include "runtime/starpu/environment.h"

/* In the order of the words of the option `device`. */
enum device_choice { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_HYBRID };

struct choice {
    enum device_choice device; /* never DEVICE_AUTO */
    struct worker_counts workers;
    bool may_spill; /* to the cores, should the GPU turn out to be too full */
    char reason[200];
};

starcg_status choose_device(enum device_choice asked, const struct cost_model *cost, struct choice *choice);

/* Makes it hybrid, for a GPU with so many bytes of room. */
void choose_to_spill(const struct cost_model *cost, double room, struct choice *choice);

/* What a GPU with so many bytes can hold for the solver. */
double usable_gpu_bytes(double bytes);

const char *device_name(enum device_choice device);

#endif
