/* The tasks of a setup. Its sizes are known only as it goes, so they hold no handles, and the calling thread waits for
 * each. On the cores, every parallel loop (base/parallel.h) calls in workers with a task each. On a GPU, a task is a
 * run of kernels. */
#ifndef STARCG_RUNTIME_BATCH_SETUP_TASKS_H
#define STARCG_RUNTIME_BATCH_SETUP_TASKS_H

#include "runtime/batch/activity.h"

/* Has this thread's setup tasks noted there, under a constant name, until the next call. With NULL they are not. */
void setup_tasks_label(struct activity *activity, const char *name);

/* Runs the function in a task on a GPU's worker. An error message that it leaves becomes the calling thread's. Hold the
 * runtime. */
starcg_status run_on_gpu_worker(int32_t worker, void (*function)(void *context), void *context);

/* Between these two, workers that sleep by themselves are not paused, since waking all of them takes as long as a short
 * loop. The runtime must be entered. */
void setup_tasks_begin(void);
void setup_tasks_end(void);

#endif
