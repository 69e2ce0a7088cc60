/* Checks the sampling files of StarPU 1.3 and 1.4: performance models and bus calibration. A file is sound if StarPU
 * can load and rewrite it. `folder` is a directory's file descriptor. */
#ifndef STARCG_RUNTIME_STARPU_SAMPLES_H
#define STARCG_RUNTIME_STARPU_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

/* Named for the version of the format. */
#define MODEL_FOLDER "codelets/45"

bool model_is_sound(int folder, const char *name);

/* Whether the host's bus calibration files are all present and sound. */
bool bus_is_sound(int folder, const char *host);

/* Removes the host's bus calibration files, and returns whether they are gone. */
bool bus_forget(int folder, const char *host);

#endif
