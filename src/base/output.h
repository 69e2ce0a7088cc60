/* Atomic file output: a file is either replaced completely or left as it was. */
#ifndef STARCG_BASE_OUTPUT_H
#define STARCG_BASE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "starcg.h"

/* Returns 0, or an errno value for a failure that ferror would not show. */
typedef int writer_function(FILE *file, const void *content);

/* Runs the writer in the C locale on a temporary file, which then replaces the one at `path`. A device or a pipe is
 * written directly, and so is "-", standard output. */
starcg_status write_output(const char *path, writer_function *writer, const void *content);

/* Whether the path ends in .gz, so that the output is compressed. */
bool asks_for_gzip(const char *path);

#endif
