/* Predicts a batch's duration for the policies that ask. The prediction is latency + bytes / rate, with the rates of
 * typical hardware until there are timings. StarPU stores those as a history-based performance model, but no task
 * carries that model: StarPU would then calibrate each new size on every kind of worker, however slow. */
#ifndef STARCG_RUNTIME_SCHED_FORECAST_H
#define STARCG_RUNTIME_SCHED_FORECAST_H

#include <starpu.h>
#include <stdbool.h>

enum worker_kind { ON_CPU, ON_GPU, WORKER_KINDS };
enum { KEPT_TIMINGS = 96 };

/* The timings of the batches of one name. StarPU keeps a pointer to it, so it must never be freed. */
struct forecast_model {
    struct starpu_perfmodel history;
    struct timing {
        double bytes, microseconds;
    } kept[WORKER_KINDS][KEPT_TIMINGS];
    int32_t count[WORKER_KINDS];
    int64_t loaded; /* the runtime's generation when the stored timings were read */
    bool is_sound;  /* their file is, or there is none */
};

void forecast_model_init(struct forecast_model *model, const char *symbol);

/* What one worker has to do for a task. */
struct task_work {
    enum worker_kind kind;
    double bytes, steps;
};

struct forecast {
    double microseconds;
    bool calibrated; /* it rests on a timing */
};

/* StarPU must be running, here and below. */
struct forecast forecast_for(struct forecast_model *model, struct task_work workload);

/* Adds a task's timing on that worker. StarPU stores it when it stops. */
void forecast_learn(struct forecast_model *model, int32_t worker, struct timing timing);

/* Changes whenever a forecast may have. */
int64_t forecast_version(void);

static inline enum worker_kind worker_kind_of(int32_t worker)
{
    return starpu_worker_get_type(worker) == STARPU_CUDA_WORKER ? ON_GPU : ON_CPU;
}

#endif
