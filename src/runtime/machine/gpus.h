/* Picks the GPUs that StarPU will drive. It would abort on one that is full or taken, and not notice one that cannot
 * run this build, so each is tried first. */
#ifndef STARCG_RUNTIME_MACHINE_GPUS_H
#define STARCG_RUNTIME_MACHINE_GPUS_H

#include <stdint.h>

enum { MOST_GPUS = 64 };

struct gpu_list {
    int32_t count, ids[MOST_GPUS];
    char passed_over[200]; /* why the first GPU that was left out was; else empty */
};

/* Up to `wanted` of this process's own GPUs, or of those in STARPU_WORKERS_CUDAID; negative for all. Where one is
 * wanted, it is the first with `bytes` free, or else the one with the most. The `preferred` one is tried first. Those
 * in the list are left open. */
struct gpu_list gpus_pick(int32_t wanted, double bytes, int32_t preferred);

#endif
