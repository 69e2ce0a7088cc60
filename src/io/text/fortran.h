/* Numbers in columns of fixed width, as a Fortran format lays them out. */
#ifndef STARCG_IO_TEXT_FORTRAN_H
#define STARCG_IO_TEXT_FORTRAN_H

#include "io/input.h"

struct fortran_format {
    int64_t per_line, width;
    int32_t scale; /* a number with no exponent was multiplied by ten to this power */
};

/* Takes a format such as (16I5) or (1P,4E20.12) off the line. */
bool take_fortran_format(struct span *line, struct fortran_format *format);

struct fortran_block {
    struct fortran_format format;
    const char *what; /* what each number is, for messages */
    int64_t count;
    int64_t most; /* if not 0, the numbers are whole, from 1 to this */
};

/* Parses the block in parallel, starting at a new line. The caller frees *numbers, after a failure too. */
starcg_status read_fortran_block(struct input *input, struct fortran_block block, double **numbers);

#endif
