/* A line on standard error that says what a long job is doing. Only a terminal gets it. */
#ifndef STARCG_CLI_PROGRESS_H
#define STARCG_CLI_PROGRESS_H

#include "cli/cli.h"

/* Each of these three begins a phase, and has the line drawn if the job is still running in half a second. */
void progress_reading(const struct arguments *arguments);
void progress_writing(const struct arguments *arguments);
void progress_setting_up(const struct arguments *arguments); /* until the solver tells of an iteration */

void progress_iteration(int64_t column, int64_t iteration, double residual);

/* Erases it. */
void progress_end(void);

#endif
