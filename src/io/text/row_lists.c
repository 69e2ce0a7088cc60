#include "io/text/row_lists.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/text/tokens.h"

starcg_status begin_row(struct input *input, struct span *line, struct triplets *entries)
{
    char what[48];
    int64_t row = 0;
    if (entries->rows < INT32_MAX && take_whole(line, entries->rows, entries->rows, &row)) {
        entries->rows++;
        note_data(input, 1);
        return STARCG_OK;
    }
    snprintf(what, sizeof what, "row %" PRId64, entries->rows);
    return expected_token(input, what, *line);
}

starcg_status extend_row(struct input *input, struct span line, int64_t *column, struct triplets *entries)
{
    if (column != NULL && span_holds(line_content(line), ',') && !span_holds(line, '.'))
        return expected(input, "numbers with a decimal point", line);
    while (!at_line_end(line)) {
        starcg_scalar value;
        bool is_complex = false;
        int64_t place = column != NULL ? (*column)++ : 0;
        if (column == NULL && (!take_words(&line, "(") || !take_whole(&line, 0, INT32_MAX - 1, &place)))
            return expected_token(input, "(column, value)", line);
        if (place >= INT32_MAX || !take_value(&line, &value, &is_complex))
            return expected_token(input, "a finite number", line);
        if (column == NULL && !take_words(&line, ")"))
            return expected_token(input, "')'", line);
        entries->cols = max64(entries->cols, place + 1);
        note_data(input, 1);
        TRY(append_entry(entries, entries->rows - 1, place, value, is_complex));
    }
    return STARCG_OK;
}
