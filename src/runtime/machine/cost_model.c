/* Bandwidths are in bytes per second. The constants come from a 16-core Xeon with an H100; only the host's memory
 * bandwidth is measured at run time. */
#include "runtime/machine/cost_model.h"

#include <math.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "kernel/kernel.h"

static const double CORE_RATE = 20e9, MEMORY_RATE_PER_CORE = 8e9, LEAST_MEMORY_RATE = 20e9;
static const double GPU_RATE = 3e12, UPLOAD_RATE = 10e9;

/* In seconds: the launches of an iteration's three kernels, and starting and stopping a GPU. */
static const double KERNEL_LAUNCHES = 12e-6, GPU_START = 0.15;

/* The seconds that a GPU loses in each iteration by switching to and from the CUDA context of another rank. */
static const double CONTEXT_SWITCHES = 2.5e-3;

/* A solve waits for a GPU some twenty times, and each time the other solves have their turn. These are the seconds that
 * one of them adds, however small this one is. */
static const double OTHERS_TURNS = 10e-3;

/* The seconds that several blocks add to an iteration, as a fixed cost for the joins and a cost per block. The first
 * entry is for separate tasks, the second for one parallel task. */
static const struct overhead {
    double joins, each_block;
} OVERHEADS[2] = {{60e-6, 25e-6}, {15e-6, 2e-6}};

/* The cost of a join varies, so one block is kept unless several are predicted to take less than this fraction of its
 * time. */
static const double WORTH_SPLITTING = 0.8;

enum { PROBE_LEAST = 1 << 22, PROBE_MOST = 1 << 25, PROBE_GRAIN = 1 << 17 };

static double iteration_on_cpu(double traffic, int32_t blocks, bool parallel_task, double memory_rate)
{
    const struct overhead overhead = OVERHEADS[parallel_task];
    return traffic / fmin(blocks * CORE_RATE, memory_rate) +
           (blocks > 1 ? overhead.joins + blocks * overhead.each_block : 0);
}

int32_t best_cpu_blocks(int32_t cores, double traffic, bool parallel_task)
{
    const int32_t blocks =
        (int32_t)fmax(1, fmin(cores, round(sqrt(traffic / CORE_RATE / OVERHEADS[parallel_task].each_block))));
    return iteration_on_cpu(traffic, blocks, parallel_task, INFINITY) < WORTH_SPLITTING * traffic / CORE_RATE ? blocks
                                                                                                              : 1;
}

struct probe {
    const double *values;
    _Atomic double largest; /* keeps the compiler from removing the reads */
};

/* Reads one value from each cache line. */
static void read_range(void *context, int64_t begin, int64_t end)
{
    struct probe *const probe = context;
    double sum = 0;
    for (int64_t i = begin; i < end; i += 8)
        sum += probe->values[i];
    atomic_raise(&probe->largest, sum);
}

double seconds_on_cpu(const struct cost_model *cost, int32_t cores, bool measure)
{
    const int64_t count = min64(cost->value_count, PROBE_MOST);
    double rate = fmax(LEAST_MEMORY_RATE, cores * MEMORY_RATE_PER_CORE);
    if (measure && count >= PROBE_LEAST) {
        const double start = seconds_now();
        parallel_for(count, PROBE_GRAIN, read_range, &(struct probe){cost->values, 0});
        rate = (double)count * sizeof(double) / (seconds_now() - start);
    }
    const int32_t blocks = best_cpu_blocks(cores, cost->traffic, cost->parallel_task);
    return cost->iterations * iteration_on_cpu(cost->traffic, blocks, cost->parallel_task, rate);
}

double seconds_on_gpu(const struct cost_model *cost, double held, double cpu_seconds, bool running)
{
    const double iterations = cost->iterations * (KERNEL_LAUNCHES + held * cost->traffic / GPU_RATE);
    return (running ? 0 : GPU_START) + (cost->uploaded ? 0 : held * cost->memory / UPLOAD_RATE) +
           fmax(iterations, (1 - held) * cpu_seconds);
}

double seconds_in_queue(double alone, int32_t solves)
{
    return solves * alone + (solves - 1) * OTHERS_TURNS;
}

double seconds_of_sharing(const struct cost_model *cost, int32_t ranks)
{
    return (ranks - 1) * cost->iterations * (CONTEXT_SWITCHES + cost->traffic / GPU_RATE);
}
