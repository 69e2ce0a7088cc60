/* StarPU keeps its bus calibration and performance models in a sampling folder. It aborts if it cannot write there, or
 * cannot parse one of the files. */
#ifndef STARCG_RUNTIME_STARPU_CALIBRATION_H
#define STARCG_RUNTIME_STARPU_CALIBRATION_H

#include "runtime/starpu/bus_files.h"
#include "starcg.h"

struct calibration {
    int lock;         /* keeps other starcg processes from taking half-written files for damaged ones */
    char folder[256]; /* that StarPU is given */
};

/* Call within an overlay (base/overlay.h), before StarPU starts. Removes this host's damaged files, and writes those of
 * the bus if there are none. If the folder cannot be written, points the environment to a temporary one. */
starcg_status calibration_prepare(struct machine_shape shape, struct calibration *calibration);

/* Call once StarPU has started, or after any failure. */
void calibration_release(struct calibration *calibration);

#endif
