/* Lines of numbers, parsed on all cores. */
#ifndef STARCG_IO_TEXT_RECORDS_H
#define STARCG_IO_TEXT_RECORDS_H

#include "io/text/record.h"
#include "matrix/assemble.h"

/* Reads the rest of the input into the positions, values and count of `records`, which start empty. A record has
 * layout_numbers(layout) values, and a position if the layout has a row. */
starcg_status read_records(struct input *input, const struct layout *layout, struct triplets *records);

#endif
