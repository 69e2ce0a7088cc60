/* Lines of numbers, parsed on all cores. */
#ifndef STARCG_IO_TEXT_RECORDS_H
#define STARCG_IO_TEXT_RECORDS_H

#include "io/entry_sink.h"
#include "io/text/record.h"

/* Reads the rest of the input into the positions, values and count of `records`, which start empty. A record has
 * layout_numbers(layout) values, and a position if the layout has a row. Records with a row and a column may be drained
 * to `sink`, unless that is NULL. */
starcg_status read_records(struct input *input, const struct layout *layout, struct entry_sink *sink,
                           struct triplets *records);

#endif
