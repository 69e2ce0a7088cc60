/* StarPU calibrates the bus at its first start on a machine, and resets every GPU to do so. That would destroy the CUDA
 * state of the host program. */
#ifndef STARCG_RUNTIME_STARPU_BUS_CALIBRATION_H
#define STARCG_RUNTIME_STARPU_BUS_CALIBRATION_H

#include <stdbool.h>

#include "starcg.h"

/* If this process is using a GPU, or still counts those of the parent that it was forked from, runs any calibration
 * that is due in a child process (calibrator.c), and sets `calibrated`. */
starcg_status calibrate_bus_in_child(bool *calibrated);

#endif
