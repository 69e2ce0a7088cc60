#ifndef STARCG_BASE_CLOCK_H
#define STARCG_BASE_CLOCK_H

#include <time.h>

/* Wall-clock seconds from an arbitrary start. */
static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
