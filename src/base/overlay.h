/* Environment variables for the start of a library that takes no other settings. setenv could free the array that
 * another thread's getenv is reading. So `environ` points to a longer copy for a while, and the host's array is never
 * written. */
#ifndef STARCG_BASE_OVERLAY_H
#define STARCG_BASE_OVERLAY_H

#include "starcg.h"

/* One overlay exists at a time, so another thread waits here. Unless it fails, call overlay_end. */
starcg_status overlay_begin(void);

/* Sets a variable until overlay_end. There is room for 12, each as long as a path. */
void overlay_set(const char *name, const char *value);

/* The same, unless the user has given the variable a value. */
void overlay_default(const char *name, const char *value);

/* Takes those variables away. What others have set or unset meanwhile stays so. */
void overlay_end(void);

#endif
