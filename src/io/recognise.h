/* Detects an input's format from its first bytes, through any compression or archive, and reads it. */
#ifndef STARCG_IO_RECOGNISE_H
#define STARCG_IO_RECOGNISE_H

#include "io/formats/formats.h"

/* Calls `function` on the input without its compression, and as UTF-8 without a byte order mark if it is text. */
starcg_status with_decoded(struct input *input, input_function *function, void *context);

/* For a decoded input. */
format_reader *reader_of(const struct input *input, struct span head, struct request request);

format_reader read_contents;

/* The same for a file, where "-" is standard input. */
starcg_status read_path(const char *path, struct request request, struct contents *contents);

/* A tar or zip archive: SciPy's matrix, or one matrix file and perhaps its right-hand sides. */
format_reader read_bundle;

#endif
