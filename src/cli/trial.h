/* One run of a setting in `starcg tune`: a setup, and several timed solves on it. It has a process of its own: StarPU
 * takes its policy from the environment, each run should pay for its own start, and one that overruns can be killed. */
#ifndef STARCG_CLI_TRIAL_H
#define STARCG_CLI_TRIAL_H

#include "cli/cli.h"

/* Null or zero members are left as the options have them. */
struct setting {
    const char *scheduler, *device, *preconditioner;
    int32_t blocks;
};

struct trial {
    struct setting setting;
    enum exit_code code; /* EXIT_SOLVED if it was timed */
    char message[512];   /* if not */
    char device[16], preconditioner[64];
    int32_t blocks, cores;
    bool has_gpu;
    bool unsolved;            /* a solve ended, but not by converging */
    bool extrapolated;        /* the last solve was stopped early */
    double start_seconds;     /* StarPU and the setup */
    double iteration_seconds; /* the median of the warm solves */
    double iteration_spread;  /* their range, relative to that */
    int32_t solves;           /* warm ones */
    double iterations;        /* that the whole solve takes, or would at this rate */
};

/* Iterates for about `seconds`, and is killed after `limit`. */
struct trial run_trial(const struct arguments *arguments, starcg_matrix *matrix, struct setting setting, double seconds,
                       double limit);

#endif
