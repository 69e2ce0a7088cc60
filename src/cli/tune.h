/* The state of `starcg tune`, between its search and its report. */
#ifndef STARCG_CLI_TUNE_H
#define STARCG_CLI_TUNE_H

#include "cli/trial.h"

enum { MAX_TRIALS = 32 };

struct tuning {
    const struct arguments *arguments;
    starcg_matrix *matrix;
    double expected_solves;
    double deadline, seconds;        /* of solving in each run */
    double longest;                  /* that a run took */
    struct trial trials[MAX_TRIALS]; /* the first is the default's */
    int32_t count, skipped;

    /* The fastest trial and the default are then run in turns. */
    const struct trial *challenger, *best;
    int32_t rounds;
    double speed_up, confidence; /* the challenger's, and that it is above 1; the second is NaN without two rounds */
};

/* The start, and the expected solves. Infinite for a trial that failed. */
double total_seconds(const struct tuning *tuning, const struct trial *trial);

static inline const char *scheduler_of(const struct trial *trial)
{
    return trial->setting.scheduler != NULL ? trial->setting.scheduler : machine_text("policy", 0);
}

enum exit_code print_tuning(const struct tuning *tuning);

#endif
