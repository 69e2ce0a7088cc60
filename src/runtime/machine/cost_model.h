/* The cost model: the memory traffic and storage of a solve, and its predicted time on the cores or on a GPU. */
#ifndef STARCG_RUNTIME_MACHINE_COST_MODEL_H
#define STARCG_RUNTIME_MACHINE_COST_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/* Sizes are in bytes. */
struct cost_model {
    double traffic;        /* moved by an iteration */
    double memory;         /* needed by a device that holds the whole system */
    double packed;         /* the packed matrix's part of `memory` */
    double iterations;     /* expected, over all right-hand sides */
    int64_t chunks;        /* of rows; blocks beyond this number would be empty */
    uint32_t devices;      /* of STARPU_CPU and STARPU_CUDA, those that suit the user's codelets */
    bool needs_core;       /* one of the user's codelets may run only on the CPU */
    bool parallel_task;    /* the cores may share one parallel task, if no GPU takes part */
    bool cut_changes_bits; /* the result depends on the blocks, so other solves' load must not set them */
    int32_t max_blocks;
    bool uploaded, given_on_gpu; /* the matrix is on a GPU already; the caller gave it there */
    int32_t gpu;                 /* that CUDA device */
    const double *values;        /* the matrix's values, on which to measure the host's bandwidth; or NULL */
    int64_t value_count;
};

/* The number of blocks that minimises the time of an iteration on `cores` cores. */
int32_t best_cpu_blocks(int32_t cores, double traffic, bool parallel_task);

/* The predicted seconds of all iterations on the cores. With `measure`, a large matrix is read once to measure the
 * memory bandwidth. */
double seconds_on_cpu(const struct cost_model *cost, int32_t cores, bool measure);

/* The predicted seconds with the fraction `held` of the system on a GPU and the rest on the cores. It includes the
 * upload, unless that is done, and the GPU's start, unless it is `running`. */
double seconds_on_gpu(const struct cost_model *cost, double held, double cpu_seconds, bool running);

/* What those seconds become where so many solves of this process share the GPU. */
double seconds_in_queue(double alone, int32_t solves);

/* A GPU's speed relative to all the cores together. It sets the GPU's share of the work, as far as its memory
 * allows. */
enum { GPU_ADVANTAGE = 30 };

/* The seconds that are added when `ranks` ranks share one GPU. */
double seconds_of_sharing(const struct cost_model *cost, int32_t ranks);

#endif
