/* One timed solve of `starcg tune`. It runs in a process of its own: StarPU takes its policy from the environment, each
 * trial should pay for its own start, and one that overruns can be killed. */
#ifndef STARCG_CLI_TRIAL_H
#define STARCG_CLI_TRIAL_H

#include "cli/cli.h"

struct setting {
    const char *scheduler; /* "" for none: each block is pinned */
    const char *device;    /* NULL to leave it, as the first trial does */
    int32_t blocks;        /* 0 to leave it */
};

struct trial {
    struct setting setting;
    enum exit_code code; /* EXIT_SOLVED if it was timed */
    char message[512];   /* if not */
    char device[16], preconditioner[64];
    int32_t blocks, cores;
    bool has_gpu;
    double start_seconds; /* StarPU and the setup */
    double iteration_seconds;
    double iterations; /* that the whole solve takes, or would at this rate */
};

/* Iterates for about `seconds`, and is killed after `limit`. */
struct trial run_trial(const struct arguments *arguments, starcg_matrix *matrix, struct setting setting, double seconds,
                       double limit);

#endif
