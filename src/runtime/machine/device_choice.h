/* Chooses the kinds of worker for a solve. This is done before StarPU starts, so that a small system never waits for a
 * GPU to start. */
#ifndef STARCG_RUNTIME_MACHINE_DEVICE_CHOICE_H
#define STARCG_RUNTIME_MACHINE_DEVICE_CHOICE_H

#include "runtime/machine/cost_model.h"
#include "runtime/starpu/environment.h"

/* In the order of the words of the option `device`. */
enum device_choice { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_HYBRID };

struct choice {
    enum device_choice device; /* never DEVICE_AUTO */
    struct worker_counts workers;
    bool may_spill; /* the solve may move to the cores, in part or whole, if the GPU proves too full or unusable */
    char reason[200];
};

starcg_status choose_device(enum device_choice asked, const struct cost_model *cost, struct choice *choice);

/* Changes the choice to hybrid, because the system does not fit in the GPU's `room` bytes. */
void choose_to_spill(const struct cost_model *cost, double room, struct choice *choice);

/* The bytes that the solver can use of a GPU's `bytes`. */
double usable_gpu_bytes(double bytes);

const char *device_name(enum device_choice device);

#endif
