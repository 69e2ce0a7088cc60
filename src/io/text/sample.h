/* A sample of the next lines of numbers, from which their layout is inferred. */
#ifndef STARCG_IO_TEXT_SAMPLE_H
#define STARCG_IO_TEXT_SAMPLE_H

#include "io/text/record.h"

enum { SAMPLE_LINES = 256 };

/* Valid until the input is next used. */
struct sample {
    struct span lines[SAMPLE_LINES]; /* as line_content gives them */
    int32_t count;
    bool whole; /* the sample reaches the end of the input */
    enum separator separator;
};

/* `fields` is how many a line should have, or 0 if that is unknown. */
starcg_status take_sample(struct input *input, enum decimal_choice decimal, int64_t fields, struct sample *sample);

/* Sets how the layout's numbers are written, from the first complex one in the sample. */
starcg_status find_notation(const struct input *input, const struct sample *sample, struct layout *layout);

/* Empty if the line has no such field. */
struct span sample_field(const struct sample *sample, int32_t line, int64_t place);

#endif
