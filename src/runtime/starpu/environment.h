/* StarPU's environment variables. It aborts on a value that it cannot read, so they are checked first. */
#ifndef STARCG_RUNTIME_STARPU_ENVIRONMENT_H
#define STARCG_RUNTIME_STARPU_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

#include "starcg.h"

enum { ALL_WORKERS = -1 };

/* How many workers of each kind to start. StarPU's variables take precedence. */
struct worker_counts {
    int32_t cpus, gpus;
};

/* Checks the variables, and gives the counts that STARPU_NCPU and STARPU_NCUDA ask for, or ALL_WORKERS. */
starcg_status environment_read(struct worker_counts *counts);

/* Tells of a variable that this StarPU ignores; empty if there is none. */
const char *environment_warning(void);

/* The variable's value, or NULL if it is unset or empty. */
const char *environment_value(const char *name);

/* The variable's value as an integer, or `otherwise`. environment_read checks the range. */
int32_t environment_count(const char *name, int32_t otherwise);

#endif
