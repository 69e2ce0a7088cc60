/* Predicts a task's duration from the history-based performance model that StarPU has stored under its symbol. StarPU
 * itself predicts only for sizes that it has seen, and would calibrate again for each new one. */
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

/* Reads the timings of the stored model `symbol`. StarPU must be running. */
void timings_load(const char *symbol, struct timings *timings);

struct forecast {
    double microseconds[WORKER_KINDS];
    bool calibrated; /* every running kind of worker has a timing; any other gets a typical rate */
};

struct forecast forecast_for(const struct timings *timings, size_t bytes);

#endif
