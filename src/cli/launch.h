/* The command as one of several ranks. Each function here also serves a process that is alone. */
#ifndef STARCG_CLI_LAUNCH_H
#define STARCG_CLI_LAUNCH_H

#include "cli/cli.h"

/* Runs the command line. Ranks solve together, and leave any other command to the first. They end with one message and
 * one code. */
enum exit_code launch(int argc, char **argv, enum exit_code (*dispatch)(int argc, char **argv));

int32_t ranks_in_job(void);

/* The one that prints. */
bool is_first_rank(void);

/* Gives every rank the bytes of each, in memory to free. */
enum exit_code gather_from_ranks(const void *own, size_t size, void **all);

/* In place. */
enum exit_code sum_over_ranks(double *numbers, int32_t count);

/* Whether a MATRIX is a file or standard input, and not a generated or matrix-free one. */
bool is_file_source(const char *source);

/* With the rank's own rows. The first begins the progress line. */
starcg_status read_matrix(const struct arguments *arguments, starcg_matrix **matrix);
starcg_status read_source(const char *source, const struct arguments *arguments, starcg_matrix **matrix);
starcg_status write_array(const starcg_array *array, const char *path);

#endif
