/* Detects an input's format from its first bytes, through any compression or archive, and reads it. */
#ifndef STARCG_IO_RECOGNISE_H
#define STARCG_IO_RECOGNISE_H

#include "io/formats/formats.h"

format_reader read_contents;

/* The same for a file, where "-" is standard input. */
starcg_status read_path(const char *path, struct request request, struct contents *contents);

/* A tar or zip archive: SciPy's matrix, or one matrix file and perhaps its right-hand sides. */
format_reader read_bundle;

#endif
