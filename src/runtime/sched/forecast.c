#include "runtime/sched/forecast.h"

#include <limits.h>
#include <math.h>
#include <starpu.h>

#include "runtime/starpu/samples.h"

/* A task's time is modelled as latency + bytes / rate, in microseconds. The rate comes from the recorded timing of the
 * nearest size, if that size is within this factor. */
static const double MAX_SIZE_RATIO = 16;
static const double LATENCY[WORKER_KINDS] = {1, 10}, TYPICAL_RATE[WORKER_KINDS] = {1e4, 2e6};

/* A lower recorded rate is assumed to include a wait, for a transfer or for a shared core, and is raised to this. */
static const double SLOWEST_RATE[WORKER_KINDS] = {5e2, 3e5};

/* StarPU calibrates with ten samples, but discards them all after a run of outliers, so a file may hold fewer. */
enum { ENOUGH_SAMPLES = 3 };

static void keep_timing(void *context, const struct model_entry *entry)
{
    struct timings *const timings = context;
    const int32_t kind = entry->worker_type == STARPU_CUDA_WORKER ? ON_GPU : ON_CPU;
    if ((entry->worker_type == STARPU_CPU_WORKER || kind == ON_GPU) && entry->samples >= ENOUGH_SAMPLES &&
        entry->bytes > 0 && entry->microseconds > 0 && timings->count[kind] < KEPT_TIMINGS)
        timings->kept[kind][timings->count[kind]++] = (struct timing){entry->bytes, entry->microseconds};
}

void timings_load(const char *symbol, struct timings *timings)
{
    char path[PATH_MAX] = "";
    timings->count[ON_CPU] = timings->count[ON_GPU] = 0;
    starpu_perfmodel_get_model_path(symbol, path, sizeof path);
    model_read(path, keep_timing, timings);
}

struct forecast forecast_for(const struct timings *timings, size_t bytes)
{
    struct forecast forecast = {.calibrated = true};
    for (int32_t kind = 0; kind < WORKER_KINDS; kind++) {
        const struct timing *nearest = NULL;
        double distance = log(MAX_SIZE_RATIO);
        for (const struct timing *each = timings->kept[kind]; each < timings->kept[kind] + timings->count[kind]; each++)
            if (fabs(log((double)bytes / each->bytes)) <= distance) {
                distance = fabs(log((double)bytes / each->bytes));
                nearest = each;
            }
        const double latency = nearest != NULL ? fmin(LATENCY[kind], nearest->microseconds) : LATENCY[kind];
        forecast.microseconds[kind] =
            latency + (double)bytes * (nearest != NULL ? fmin((nearest->microseconds - latency) / nearest->bytes,
                                                              1 / SLOWEST_RATE[kind])
                                                       : 1 / TYPICAL_RATE[kind]);
        if (nearest == NULL && (kind == ON_GPU ? starpu_cuda_worker_get_count() : starpu_cpu_worker_get_count()) > 0)
            forecast.calibrated = false;
    }
    return forecast;
}
