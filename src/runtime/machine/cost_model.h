/* What a solve asks of the machine, and how long it would take there. */
#ifndef STARCG_RUNTIME_MACHINE_COST_MODEL_H
#define STARCG_RUNTIME_MACHINE_COST_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/* Sizes are in bytes. */
struct cost_model {
    double traffic;     /* moved by an iteration */
    double memory;      /* on a device that holds all of it */
    double packed;      /* of that, the matrix */
    double iterations;  /* expected, over all right-hand sides */
    int64_t chunks;     /* a block with fewer would be empty */
    uint32_t devices;   /* of STARPU_CPU and STARPU_CUDA, those that suit the user's codelets */
    bool needs_core;    /* one of those may run only on the CPU */
    bool parallel_task; /* the cores may work as a team, if they work alone */
    int32_t max_blocks;
    const double *values; /* the matrix's, to time the host's memory on; or NULL */
    int64_t value_count;
};

/* The number of blocks that makes an iteration on so many cores fastest. */
int32_t best_cpu_blocks(int32_t cores, double traffic, bool parallel_task);

/* The seconds of all iterations on the cores. With `measure`, a large matrix is read once to learn the memory's rate.
 */
double seconds_on_cpu(const struct cost_model *cost, int32_t cores, bool measure);

/* The same with the share `held` on a GPU and the rest on the cores, its upload and, unless `running`, its start. */
double seconds_on_gpu(const struct cost_model *cost, double held, double cpu_seconds, bool running);

/* A GPU's share of the work when it has room for any, against 1 for all the cores. */
enum { GPU_ADVANTAGE = 30 };

/* What it adds if so many ranks use that GPU. */
double seconds_of_sharing(const struct cost_model *cost, int32_t ranks);

#endif
