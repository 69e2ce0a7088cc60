/* Cells that a spreadsheet puts among the data, and that are not data. */
#ifndef STARCG_IO_TEXT_SPREADSHEET_H
#define STARCG_IO_TEXT_SPREADSHEET_H

#include "io/input.h"

/* Whether the rest of a line begins with a failed formula, such as #REF! or #N/A, rather than with a comment. */
bool begins_with_error_cell(struct span text);

/* Whether a row's label marks a row that sums up the others, such as "Total" or "Grand total:". */
bool is_totals_label(struct span label);

#endif
