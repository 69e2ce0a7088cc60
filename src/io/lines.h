/* Reads a text file, plain or gzip, a line of words at a time. */
#ifndef STARCG_IO_LINES_H
#define STARCG_IO_LINES_H

#include <stdbool.h>
#include <zlib.h>

#include "starcg.h"

enum { MAX_LINE = 1 << 20, MAX_WORDS = 8 };

struct lines {
    const char *name;
    int64_t number; /* of the current line, from 1 */
    char *words[MAX_WORDS];
    int32_t count; /* of its words, up to MAX_WORDS; 0 at the end of the file */

    gzFile file;
    char *buffer;
    int64_t begin, end;
    bool drained, after_return;
};

/* "-" is standard input. Close it after a failure too. */
starcg_status lines_open(const char *path, struct lines *lines);

/* Moves to the next line that is not blank. */
starcg_status lines_next(struct lines *lines);

/* "FILE:LINE: expected WHAT, found WORD", where a null word is the end of the line or the file. */
starcg_status lines_expected(const struct lines *lines, const char *what, const char *word);

void lines_close(struct lines *lines);

#endif
