/* Infers what the fields of headerless text mean, from its first lines. */
#ifndef STARCG_IO_FORMATS_PLAIN_LAYOUT_H
#define STARCG_IO_FORMATS_PLAIN_LAYOUT_H

#include "io/contents.h"
#include "io/text/heading.h"

struct plain_text {
    const char *name;
    struct request request;
    struct heading heading;
    struct sample sample;
    struct layout layout;
    int64_t first_line;
    bool first_is_bare; /* the first line has no decimal point */
    bool next_is_bare;  /* nor has the first field of the second line */
};

/* Leaves the input at the first line of numbers. */
starcg_status look_at_plain(struct input *input, struct request request, struct plain_text *reader);

#endif
