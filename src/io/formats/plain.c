/* Reads text with no header of its own: triplets (row, column, value), or a table with a line for each row. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/formats/plain_layout.h"
#include "io/text/records.h"

static void drop_first_record(struct triplets *entries, int64_t numbers)
{
    entries->count--;
    if (entries->positions != NULL)
        memmove(entries->positions, entries->positions + 1, (size_t)entries->count * sizeof *entries->positions);
    memmove(entries->values, entries->values + numbers, (size_t)(entries->count * numbers) * sizeof(double));
}

/* If the table has one line too many, the first is a header, provided that it holds the sizes, or pandas's column names
 * 0, 1, ... */
static starcg_status finish_table(const struct plain_text *reader, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const int64_t numbers = layout_numbers(&reader->layout);
    entries->cols = numbers / entries->parts;
    const int64_t rows = reader->request.rows != A_MATRIX ? reader->request.rows : entries->cols;
    bool names = true;
    for (int64_t column = 0; column < entries->cols; column++)
        names = names && entries->values[column * entries->parts] == (double)column;
    const bool sizes = entries->values[0] == (double)rows &&
                       (numbers == 1 || (numbers == 2 && entries->cols == 2 && entries->values[1] == 2));
    if (entries->count == rows + 1 && rows > 1 && (entries->parts == 1 || entries->values[1] == 0) &&
        (names || sizes) && reader->heading.names[0] == '\0' && reader->first_is_bare)
        drop_first_record(entries, numbers);
    entries->rows = entries->count;
    return contents_make_dense(contents, true);
}

/* The first line may be a size line, with rows, columns and entries as in Matrix Market. There are two signs of that:
 * its third number counts the other lines, and its position recurs as the last diagonal entry. */
static starcg_status take_size_line(struct plain_text *reader, struct triplets *entries)
{
    const int32_t format = reader->request.options->format;
    const struct entry_sink *const sink = reader->request.sink;
    const int64_t others = entries->count + entry_sink_count(sink) - 1;
    if (layout_numbers(&reader->layout) != 1 || entries->count < 2 || reader->heading.size_count > 0)
        return STARCG_OK;
    const struct extent rest = extent_of(entry_sink_extent(sink), entries, 1, true);
    const struct position first = entries->positions[0];
    const int32_t shift = rest.least == 0 && reader->layout.base == 0;
    const double value = entries->values[0];
    bool repeated = entry_sink_saw(sink, (struct position){first.row - shift, first.column - shift});
    if (format != FORMAT_SIZED_TRIPLETS &&
        (first.row < rest.last_row || first.column < rest.last_column || value != floor(value) || value < 1))
        return STARCG_OK;
    for (int64_t i = 1; i < entries->count; i++)
        repeated = repeated || (entries->positions[i].row == first.row - shift &&
                                entries->positions[i].column == first.column - shift);
    const bool counts = value == (double)others;
    if (format == FORMAT_SIZED_TRIPLETS || (counts && repeated)) {
        reader->heading =
            (struct heading){.sizes = {first.row + reader->layout.base, first.column + reader->layout.base,
                                       (int64_t)fmin(fmax(value, -1), 0x1p62)},
                             .size_count = 3,
                             .size_line = reader->first_line};
        drop_first_record(entries, 1);
    } else if ((counts || repeated) && format != FORMAT_TRIPLETS) {
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected a header, found a line that may be an entry (--format triplets) or the "
                    "sizes for the %" PRId64 " entries below (--format sized-triplets)",
                    reader->name, reader->first_line, others);
    }
    return STARCG_OK;
}

/* pandas's default header 0, 1, 2 also parses as an entry. It can be told apart only if the indices below it have a
 * decimal point. */
static starcg_status take_numbered_header(const struct plain_text *reader, struct triplets *entries)
{
    if (layout_numbers(&reader->layout) != 1 || entries->count < 2 || !reader->first_is_bare ||
        reader->heading.names[0] != '\0' || entries->positions->row + reader->layout.base != 0 ||
        entries->positions->column != 1 || *entries->values != 2)
        return STARCG_OK;
    if (reader->next_is_bare && reader->request.options->format == FORMAT_TRIPLETS)
        return STARCG_OK;
    if (reader->next_is_bare)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64
                    ": expected column names such as row, col and value, found 0, 1, 2, which may be pandas's "
                    "or an entry (--format triplets)",
                    reader->name, reader->first_line);
    drop_first_record(entries, 1);
    return STARCG_OK;
}

/* Above indices and values, a first line of two integers may give the length, and then the count of the entries or the
 * one column. It is beyond doubt if the last element recurs. */
static starcg_status take_length_line(const struct plain_text *reader, struct triplets *entries)
{
    const int64_t others = entries->count - 1, rows = reader->request.rows, base = reader->layout.base;
    if (layout_numbers(&reader->layout) != 1 || others < 1 || !reader->first_is_bare ||
        reader->heading.names[0] != '\0' || entries->positions->row + base != rows ||
        (*entries->values != (double)others && (*entries->values != 1 || others != rows)))
        return STARCG_OK;
    const struct extent rest = extent_of(NO_EXTENT, entries, 1, false);
    if (reader->request.options->format != FORMAT_SIZED_TRIPLETS && rest.last_row + base != rows &&
        (base == 1 || rest.least > 0))
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64
                    ": expected a header, found a line that may be the sizes (--format sized-triplets) or "
                    "an entry (then write its value with a decimal point)",
                    reader->name, reader->first_line);
    drop_first_record(entries, 1);
    return STARCG_OK;
}

/* The indices are 0-based if one of them is 0. A sparse vector may leave that ambiguous, and is then refused. */
static starcg_status finish_triplets(struct plain_text *reader, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const struct request request = reader->request;
    const struct heading *const heading = &reader->heading;
    const bool has_columns = layout_count(&reader->layout, ROLE_COLUMN) > 0;
    if (has_columns) {
        TRY(take_numbered_header(reader, entries));
        TRY(take_size_line(reader, entries));
    } else {
        TRY(take_length_line(reader, entries));
    }
    const struct extent extent = extent_of(entry_sink_extent(request.sink), entries, 0, has_columns);
    const int32_t shift = request.options->index_base == BASE_AUTO && extent.least > 0;
    if (shift && !has_columns && extent.last_row < request.rows)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected index 0 or %" PRId64 ", to show whether the indices are 0-based or "
                    "1-based, found neither; give --index-base",
                    reader->name, reader->first_line, request.rows);
    for (int64_t i = 0; shift && i < entries->count; i++) {
        entries->positions[i].row--;
        entries->positions[i].column -= has_columns;
    }
    if (request.sink != NULL)
        request.sink->shift = shift;
    const bool lying = extent.last_row == shift && extent.last_column > shift;
    entries->rows = max64(extent.last_row + 1 - shift, lying ? 1 : request.rows);
    entries->cols = has_columns ? max64(extent.last_column + 1 - shift, lying ? request.rows : 1) : 1;
    if (heading->size_count == 3 && heading->sizes[0] <= INT32_MAX && heading->sizes[1] <= INT32_MAX) {
        entries->rows = max64(entries->rows, heading->sizes[0]);
        entries->cols = max64(entries->cols, heading->sizes[1]);
    }
    return layout_numbers(&reader->layout) == 0 ? contents_fill_pattern(contents) : STARCG_OK;
}

/* Checks a size line against the contents. It gives the rows, then perhaps the columns, then perhaps the entries. */
static starcg_status check_sizes(const struct plain_text *reader, const struct contents *contents)
{
    const struct heading *const heading = &reader->heading;
    const int64_t *const sizes = heading->sizes,
                         count = contents->entries.count + entry_sink_count(reader->request.sink);
    const int64_t rows = contents->dense != NULL ? contents->dense->rows : contents->entries.rows,
                  cols = contents->dense != NULL ? contents->dense->columns : contents->entries.cols;
    if (heading->size_count == 0 || (heading->size_count == 1 && rows == 1 && sizes[0] == cols) ||
        (sizes[0] == rows && (heading->size_count < 2 || sizes[1] == cols) &&
         (heading->size_count < 3 || sizes[2] == count)))
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s:%" PRId64 ": expected %" PRId64 " numbers, or the sizes of what follows (%" PRId64 " x %" PRId64
                " on %" PRId64 " lines), found neither",
                reader->name, heading->size_line, reader->layout.fields, rows, cols,
                contents->dense != NULL ? rows : count);
}

/* Some programs print the arrays of a sparse matrix, which have been read as a table so far. */
static starcg_status unpack_table(struct contents *contents)
{
    if (contents->dense == NULL || contents->dense->type != STARCG_DOUBLE)
        return STARCG_OK;
    TRY(unpack_mfem_csr(contents->dense, &contents->entries));
    TRY(unpack_dealii_arrays(contents->dense, &contents->entries));
    if (contents->entries.count > 0) {
        starcg_array_free(contents->dense);
        contents->dense = NULL;
    }
    return STARCG_OK;
}

starcg_status read_plain(struct input *input, struct request request, struct contents *contents)
{
    struct plain_text reader;
    TRY(look_at_plain(input, request, &reader));
    contents->entries.parts = layout_parts(&reader.layout);
    TRY(read_records(input, &reader.layout, request.sink, &contents->entries));
    TRY(layout_count(&reader.layout, ROLE_ROW) > 0 ? finish_triplets(&reader, contents)
                                                   : finish_table(&reader, contents));
    TRY(check_sizes(&reader, contents));
    return request.rows == A_MATRIX && request.options->format != FORMAT_TABLE ? unpack_table(contents) : STARCG_OK;
}
