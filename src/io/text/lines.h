/* The lines of a text input, ended by LF, CR LF or CR. */
#ifndef STARCG_IO_TEXT_LINES_H
#define STARCG_IO_TEXT_LINES_H

#include "io/input.h"

/* A whole vector may stand on one line. */
enum { MAX_LINE = 64 << 20 };

/* Blank lines, comments and headers cost time but no memory, so they have a limit of their own: MAX_FILLER, and
 * BYTES_PER_FIELD for each field of data above them. */
enum { MAX_FILLER = 64 << 20, BYTES_PER_FIELD = 1024 };

/* Takes the first line off `text`, which must not be empty, and gives it without its end. */
struct span split_line(struct span *text);

/* Peeks at whole lines: about `wanted` bytes of them, and at least one line unless the input has ended. */
starcg_status peek_lines(struct input *input, int64_t wanted, struct span *lines);

/* Consumes the next line and gives it. At the end of the input, line->at is NULL. */
starcg_status next_line(struct input *input, struct span *line);

/* Consumes and counts the empty lines that begin `text`, which takes far less time than splitting them off. */
static inline int64_t skip_empty_lines(struct span *text)
{
    int64_t count = 0;
    for (; text->at < text->end && (*text->at == '\n' || *text->at == '\r'); count++)
        text->at += *text->at == '\r' && text->at + 1 < text->end && text->at[1] == '\n' ? 2 : 1;
    return count;
}

typedef bool line_test(struct span line);

/* Consumes lines up to the first that passes the test, and gives that one as next_line does. Empty lines never pass.
 * The caller must call note_data for the data that it finds. */
starcg_status next_line_that(struct input *input, line_test *test, struct span *line);

/* Where the last whole line of `text` ends, if more may follow it. */
const char *end_of_lines(struct span text);

/* Fails with "FILE:LINE: expected WHAT, found 'FOUND'". An empty span stands for the end of the line, and a null one
 * for the end of the file. */
starcg_status expected_at(const char *name, int64_t line, const char *what, struct span found);

/* The same for the line last consumed. */
static inline starcg_status expected(const struct input *input, const char *what, struct span found)
{
    return expected_at(input->name, input->lines, what, found);
}

/* Fails because the next line is longer than MAX_LINE. */
starcg_status refuse_long_line(const struct input *input);

/* Notes that the text held this many fields of data. */
static inline void note_data(struct input *input, int64_t fields)
{
    input->filler -= fields * BYTES_PER_FIELD;
}

/* Notes that this much text was consumed, and fails once too little of it has been data. */
starcg_status note_text(struct input *input, int64_t bytes);

#endif
