/* A section is a run of lines of numbers within a file that has a header, and perhaps more after them. */
#ifndef STARCG_IO_TEXT_SECTION_H
#define STARCG_IO_TEXT_SECTION_H

#include "io/text/lines.h"
#include "io/text/records.h"

struct section {
    /* Its separator and notation are found from the lines. */
    struct layout layout;
    bool is_real;         /* complex numbers are refused */
    bool has_count_lines; /* it ends after layout.count lines of data */
    line_test *is_next;   /* or above a line that passes this test, unless that begins with a digit; or NULL */
    struct entry_sink *sink;
};

/* A layout for lines of row, column and value, in a format that fixes the index base. */
struct layout triplet_layout(const starcg_options *options, int64_t base, int64_t rows, int64_t cols, int64_t count);

/* A layout for `count` values, with any number of them on a line. */
struct layout wrapped_layout(const starcg_options *options, int64_t count);

/* Reads the section as read_records does, and sets the parts of `records`. Without an end of its own, it takes the rest
 * of the input. After a failure, the input is left at the start of a line, and its count of lines is right. */
starcg_status read_section(struct input *input, struct section section, struct triplets *records);

#endif
