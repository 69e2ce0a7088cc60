/* The titles and column names above plain numbers. */
#ifndef STARCG_IO_TEXT_HEADING_H
#define STARCG_IO_TEXT_HEADING_H

#include "io/text/sample.h"

struct heading {
    char names[1024];    /* the last line of words, or empty */
    bool may_omit_index; /* they begin with a tab or a quote, as those of pandas and R do */
    int64_t entries;     /* if a comment gives them, else ANY_COUNT */
    int64_t sizes[3];    /* of a line of whole numbers that is shorter than those below it */
    int32_t size_count;
    int64_t size_line;
};

/* Passes all that stands above the first line of numbers, and samples those. */
starcg_status read_heading(struct input *input, enum decimal_choice decimal, struct heading *heading,
                           struct sample *sample);

/* Gives roles to the layout's fields where the names, or an unnamed first column, tell them. */
void apply_names(const struct heading *heading, const struct sample *sample, bool of_vectors, struct layout *layout);

/* Whether a column of the sample holds `first`, first + step, and so on. */
bool column_runs(const struct sample *sample, int64_t place, int64_t first, int64_t step);

/* Whether it holds indices that differ and, if asked, rise. */
bool column_is_distinct(const struct sample *sample, int64_t place, bool rising);

#endif
