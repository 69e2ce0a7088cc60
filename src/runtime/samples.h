/* Whether StarPU 1.3 and 1.4 can load, and later rewrite, their files of measurements. `folder` is a descriptor. */
#ifndef STARCG_RUNTIME_SAMPLES_H
#define STARCG_RUNTIME_SAMPLES_H

#include <stdbool.h>

/* Named for the version of the format. */
#define MODEL_FOLDER "codelets/45"

bool model_is_sound(int folder, const char *name);

/* False too if the bus has not been measured. */
bool bus_is_sound(int folder, const char *host);

/* Removes the host's files, and says whether they are gone. */
bool bus_forget(int folder, const char *host);

#endif
