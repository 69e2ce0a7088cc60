/* StarPU measures the bus at its first start on a machine, and resets every GPU to do so. That would destroy the CUDA
 * state of a program that starcg is a guest in. */
#ifndef STARCG_RUNTIME_STARPU_BUS_CALIBRATION_H
#define STARCG_RUNTIME_STARPU_BUS_CALIBRATION_H

#include <stdbool.h>

#include "starcg.h"

/* If this process is using a GPU, has a helper process do any calibration that is due, and sets `calibrated`. */
starcg_status calibrate_apart(bool *calibrated);

#endif
