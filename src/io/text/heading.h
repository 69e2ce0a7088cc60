/* The titles and column names above plain numbers. */
#ifndef STARCG_IO_TEXT_HEADING_H
#define STARCG_IO_TEXT_HEADING_H

#include "io/text/sample.h"

struct heading {
    char names[1024];    /* the column names, else the last line of words; or empty */
    bool may_omit_index; /* the names begin with a tab or a quote, as those of pandas and R do */
    int64_t entries;     /* if a comment gives them, else ANY_COUNT */
    int64_t sizes[3];    /* from a line of integers that is shorter than the lines below it */
    int32_t size_count;
    int64_t size_line;
};

/* Whether a line's content is data. One with a typo or an error cell still counts, so that it is refused later and not
 * skipped as a title. */
bool holds_numbers(struct span content);

/* Consumes everything above the first line of numbers, and samples the lines from there on. */
starcg_status read_heading(struct input *input, enum decimal_choice decimal, struct heading *heading,
                           struct sample *sample);

/* Assigns roles to the layout's fields from the column names, or from an unnamed index column. */
void apply_names(const struct heading *heading, const struct sample *sample, bool of_vectors, struct layout *layout);

/* Whether a column of the sample holds `first`, first + step, and so on. */
bool column_runs(const struct sample *sample, int64_t place, int64_t first, int64_t step);

/* Whether a column of the sample holds distinct indices, which must also ascend if `rising`. */
bool column_is_distinct(const struct sample *sample, int64_t place, bool rising);

#endif
