/* What deal.II's sparse matrices print. Its vectors are plain text. */
#include <math.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/tokens.h"

/* ---- print: lines of "(row,column) value" or, across, one line of "row,column:value" ---- */

/* The indices must be bare digits, or a table of complex numbers could pass for entries. */
static bool take_index(struct span *line, int64_t *index)
{
    struct span rest = *line, token;
    return next_token(&rest, &token) && !span_holds(token, '.') && take_whole(line, 0, INT32_MAX - 1, index);
}

static bool take_position(struct span *line, int64_t *row, int64_t *column)
{
    struct span rest = *line;
    const bool bracketed = take_words(&rest, "(");
    if (!take_index(&rest, row) || !take_index(&rest, column) || !take_words(&rest, bracketed ? ")" : ":"))
        return false;
    *line = rest;
    return true;
}

static bool is_entry_line(struct span line)
{
    int64_t index = 0;
    starcg_scalar value;
    bool is_complex = false;
    const bool across = span_holds(line, ':');
    return take_position(&line, &index, &index) && take_value(&line, &value, &is_complex) &&
           (across ? take_position(&line, &index, &index) : at_line_end(line));
}

/* Complex entries such as "(0,0) (4,0)" look like two columns of complex numbers. Those are taken for vectors, and for
 * a dense matrix if they have two lines. */
bool is_dealii(const struct input *input, struct span head, struct request request)
{
    struct span line;
    int64_t index = 0;
    (void)input;
    if (request.rows != A_MATRIX || request.options->format == FORMAT_TABLE ||
        !find_below_title(&head, is_entry_line, &line))
        return false;
    const bool across = span_holds(line, ':');
    take_position(&line, &index, &index);
    return across || !take_words(&line, "(") ||
           (find_below_title(&head, has_content, &line) && find_below_title(&head, has_content, &line));
}

/* A first entry that is damaged must be refused, not skipped as a title. */
static bool may_be_entry(struct span line)
{
    struct span token, last = {line.at, line.at};
    double value = 0;
    bool indices = false;
    line = line_content(line);
    for (int64_t i = 1; i + 1 < span_length(line); i++)
        indices = indices || (line.at[i] == ',' && is_digit(line.at[i - 1]) && is_digit(line.at[i + 1]));
    for (struct span rest = line; next_token(&rest, &token);)
        last = *token.at != ')' ? token : last;
    return is_entry_line(line) || (indices && field_real(last, &value));
}

/* SciPy and MATLAB display a sparse matrix in the same way, so the index base is found as for triplets. */
starcg_status read_dealii(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const int64_t least = request.options->index_base == BASE_ONE;
    struct span line;
    entries->parts = 1;
    TRY(next_line_that(input, may_be_entry, &line));
    while (line.at != NULL) {
        int64_t row = 0, column = 0;
        starcg_scalar value;
        bool is_complex = false;
        if (!take_position(&line, &row, &column) || min64(row, column) < least)
            return expected(input, least ? "an entry, with indices from 1" : "an entry such as (0,1) 2.5", line);
        if (!take_value(&line, &value, &is_complex))
            return expected_token(input, "a finite number", line);
        note_data(input, 3);
        TRY(append_entry(entries, row, column, value, is_complex));
        if (at_line_end(line))
            TRY(next_line_that(input, has_content, &line));
    }
    const struct extent extent = extent_of(NO_EXTENT, entries, 0, true);
    const int32_t shift = request.options->index_base != BASE_ZERO && extent.least > 0;
    for (int64_t i = 0; shift && i < entries->count; i++)
        entries->positions[i] = (struct position){entries->positions[i].row - 1, entries->positions[i].column - 1};
    entries->rows = max64(extent.last_row + 1 - shift, 0);
    entries->cols = max64(extent.last_column + 1 - shift, 0);
    return STARCG_OK;
}

/* ---- print_as_numpy_arrays: three lines, of the values, the rows and the columns ---- */

/* The rows come in order, and each begins with its diagonal entry. */
starcg_status unpack_dealii_arrays(const starcg_array *table, struct triplets *entries)
{
    const double(*const listed)[3] = (const double(*)[3])table->values;
    const int64_t count = table->columns;
    bool fits = table->rows == 3 && count > 3;
    for (int64_t i = 0; fits && i < count; i++) {
        const double row = listed[i][1], column = listed[i][2], above = i > 0 ? listed[i - 1][1] : -1;
        fits = column == floor(column) && column >= 0 && column <= listed[count - 1][1] &&
               (row == above + 1 ? column == row : i > 0 && row == above && column != row);
    }
    if (!fits)
        return STARCG_OK;
    const int64_t size = (int64_t)listed[count - 1][1] + 1;
    *entries = (struct triplets){.rows = size, .cols = size, .parts = 1};
    for (int64_t i = 0; i < count; i++)
        TRY(triplets_add(entries, (int64_t)listed[i][1], (int64_t)listed[i][2], (starcg_scalar){listed[i][0], 0}));
    return STARCG_OK;
}
