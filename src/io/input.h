/* A buffered byte stream with look-ahead, from a file or through a decoder. */
#ifndef STARCG_IO_INPUT_H
#define STARCG_IO_INPUT_H

#include <stdbool.h>
#include <string.h>

#include "starcg.h"

/* A borrowed range of bytes, with no terminator. */
struct span {
    const char *at, *end;
};

static inline int64_t span_length(struct span span)
{
    return span.end - span.at;
}

static inline bool span_has_at(struct span span, int64_t offset, const char *bytes, size_t count)
{
    return span_length(span) >= offset + (int64_t)count && memcmp(span.at + offset, bytes, count) == 0;
}

#define STARTS_WITH(span, literal) span_has_at(span, 0, literal, sizeof(literal) - 1)

/* Reads from 1 to `room` bytes, or 0 at the end of the stream. */
typedef starcg_status pull_function(void *source, char *to, int64_t room, int64_t *got);

struct input {
    const char *name;
    const char *path; /* of the file that this input is, or is decoded from; NULL for standard input and members */
    pull_function *pull;
    void *source;
    const struct input *outer; /* the input that this one is decoded from, or NULL */
    int64_t size;              /* 0 unless it is known */
    int64_t lines;             /* the lines consumed so far, if it is text */
    int64_t filler;            /* their bytes, less an allowance for the data in them; see text/lines.h */

    char *buffer;
    int64_t capacity, begin, end, pulled;
    bool drained;
};

typedef starcg_status input_function(struct input *input, void *context);

/* Calls `function` on a new input, and frees its buffer. */
starcg_status with_input(struct input input, input_function *function, void *context);

/* The same on a file, where "-" is standard input. */
starcg_status with_file(const char *path, input_function *function, void *context);

/* The same on a memory-mapped regular file. All of it can be peeked at once, and only the pages that are touched are
 * read. */
starcg_status with_mapped_file(const char *path, input_function *function, void *context);

/* A nonzero number made from a regular file's modification time; 0 for anything else. */
int64_t file_stamp(const char *path);

/* The file's name in messages. */
const char *file_title(const char *path);

/* Refuses a file that unpacks to so many bytes that it must be a decompression bomb. */
starcg_status check_unpacked(const struct input *input, int64_t bytes);

/* Gives at least `wanted` bytes, or all that are left, without consuming them. They are valid until the next call other
 * than input_skip. */
starcg_status input_peek(struct input *input, int64_t wanted, struct span *ahead);

/* Consumes bytes that input_peek has given. */
static inline void input_skip(struct input *input, int64_t count)
{
    input->begin += count;
}

/* Copies and consumes `room` bytes, or all that are left. */
starcg_status input_read(struct input *input, char *to, int64_t room, int64_t *got);

/* Pushes back the tail of the last input_read. */
starcg_status input_unread(struct input *input, struct span bytes);

/* Hands the buffer over to the caller, who frees it. The whole input must have been peeked. */
char *input_take_buffer(struct input *input);

/* Reads to the end, so that a decoder verifies its checksum. */
starcg_status input_finish(struct input *input);

#endif
