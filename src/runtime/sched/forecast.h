/* How long a task will take, from the history that StarPU has stored under its name. StarPU itself knows only the sizes
 * that it has seen, and would calibrate again for each new one. */
#ifndef STARCG_RUNTIME_SCHED_FORECAST_H
#define STARCG_RUNTIME_SCHED_FORECAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ON_CPU, ON_GPU, WORKER_KINDS, KEPT_TIMINGS = 96 };

struct timings {
    struct timing {
        double bytes, microseconds;
    } kept[WORKER_KINDS][KEPT_TIMINGS];
    int32_t count[WORKER_KINDS];
};

/* StarPU must be running. */
void timings_load(const char *symbol, struct timings *timings);

struct forecast {
    double microseconds[WORKER_KINDS];
    bool calibrated; /* on every kind of worker that runs; otherwise, the times are those of typical hardware */
};

struct forecast forecast_for(const struct timings *timings, size_t bytes);

#endif
