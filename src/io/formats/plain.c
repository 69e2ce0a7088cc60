/* Reads text with no header of its own: triplets (row, column, value), or a table with a line for each row. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/heading.h"
#include "io/text/lines.h"
#include "io/text/records.h"

struct reader {
    const char *name;
    struct request request;
    struct heading heading;
    struct sample sample;
    struct layout layout;
    int64_t first_line;
    bool first_is_bare; /* it has no decimal point */
    bool next_is_bare;  /* nor has the first field of the next */
};

static starcg_status refuse_ambiguous(const struct reader *reader, const char *as_triplets, const char *as_table)
{
    return FAIL(STARCG_INVALID,
                "%s:%" PRId64
                ": expected a header, found numbers that may be %s (--format triplets) or %s (--format table)",
                reader->name, reader->first_line, as_triplets, as_table);
}

/* The field that is this column, of those that are not ignored. */
static int64_t place_of(const struct reader *reader, int64_t column)
{
    int64_t place = 0;
    while (role_of(&reader->layout, place) == ROLE_IGNORED || column-- > 0)
        place++;
    return place;
}

static struct span cell(const struct reader *reader, int32_t line, int64_t column)
{
    return sample_field(&reader->sample, line, place_of(reader, column));
}

/* The sampled lines that begin with so many indices. */
static int32_t lines_with_indices(const struct reader *reader, int32_t indices)
{
    int32_t count = 0;
    int64_t index = 0;
    for (int32_t line = 0; line < reader->sample.count; line++)
        count += field_whole(cell(reader, line, 0), 0, INT32_MAX, &index) &&
                 field_whole(cell(reader, line, indices - 1), 0, INT32_MAX, &index);
    return count;
}

/* For a square sample: whether it is about symmetric, or else would not be square as triplets. */
static bool may_be_dense(const struct reader *reader)
{
    double below = 0, above = 0, last[2] = {0, 0};
    bool symmetric = true;
    for (int32_t row = 0; row < reader->sample.count; row++)
        for (int32_t column = 0; column < reader->sample.count; column++) {
            symmetric = field_real(cell(reader, row, column), &below) &&
                        field_real(cell(reader, column, row), &above) && fabs(below - above) <= 1e-6 * fabs(below) &&
                        symmetric;
            if (column < 2)
                last[column] = fmax(last[column], below);
        }
    return symmetric || last[0] != last[1];
}

static bool is_bare(struct span field)
{
    return !span_holds(field, '.') && !span_holds(field, ',');
}

static bool counts_up(const struct reader *reader, int64_t column)
{
    const int64_t place = place_of(reader, column);
    return reader->sample.count > 2 &&
           (column_runs(&reader->sample, place, 0, 1) || column_runs(&reader->sample, place, 1, 1));
}

/* Each of these two sets how many fields are indices: none for a table. */

static starcg_status judge_matrix(const struct reader *reader, int64_t width, int32_t *indices)
{
    const struct sample *const sample = &reader->sample;
    const int32_t format = reader->request.options->format, likely = lines_with_indices(reader, 2);
    const bool square = sample->whole && sample->count == width;
    *indices = format == FORMAT_TRIPLETS || format == FORMAT_SIZED_TRIPLETS ? 2 : 0;
    if (*indices > 0 && (width < 2 || width > 4))
        return expected_at(reader->name, reader->first_line, "a row, a column and a value", sample->lines[0]);
    if (*indices > 0 || format == FORMAT_TABLE || (width != 3 && width != 4))
        return STARCG_OK;
    *indices = (square ? likely == width : 2 * likely > sample->count) ? 2 : 0;
    if (*indices > 0 && square && may_be_dense(reader))
        return refuse_ambiguous(reader, "entries", "a dense matrix");
    if (*indices > 0 && width == 4 && counts_up(reader, 0) && !counts_up(reader, 1) &&
        lines_with_indices(reader, 3) == sample->count)
        return expected_at(
            reader->name, reader->first_line,
            "column names, to tell complex entries (--format triplets) from real ones after a line number",
            sample->lines[0]);
    return STARCG_OK;
}

/* Vectors are a table, unless their first columns look like indices. Their number of lines can tell, and so can
 * indices written without a decimal point. */
static starcg_status judge_vectors(const struct reader *reader, int64_t width, int32_t *indices)
{
    const struct sample *const sample = &reader->sample;
    const int32_t format = reader->request.options->format, count = width == 2 ? 1 : 2;
    *indices = 0;
    if (width < 2 || format == FORMAT_TABLE)
        return STARCG_OK;
    const int64_t next = place_of(reader, 1), rows = reader->request.rows;
    const bool indexed = width <= 4 && lines_with_indices(reader, count) == sample->count,
               bare = is_bare(cell(reader, 0, 0));
    const bool fits =
        !sample->whole || sample->count == rows || sample->count == rows + 1 || (sample->count == 1 && width == rows);
    const bool one_vector = indexed && count == 2 && column_is_distinct(sample, place_of(reader, 0), false) &&
                            (column_runs(sample, next, 0, 0) || column_runs(sample, next, 1, 0));
    if ((indexed && format == FORMAT_TRIPLETS) || (one_vector && (!fits || (bare && sample->count > 2))))
        *indices = count;
    else if (fits && counts_up(reader, 0) && (one_vector || bare))
        return refuse_ambiguous(reader, "indices and values", "several vectors");
    return STARCG_OK;
}

static bool holds_complex_numbers(const struct reader *reader)
{
    struct span field;
    double value[2];
    for (int32_t line = 0; line < reader->sample.count; line++)
        for (struct span content = reader->sample.lines[line]; next_field(&content, reader->sample.separator, &field);)
            if (!field_real(field, value) && field_complex(field, value))
                return true;
    return false;
}

static starcg_status find_layout(struct reader *reader)
{
    struct layout *const layout = &reader->layout;
    const bool of_vectors = reader->request.rows != A_MATRIX;
    int32_t indices = 0;
    layout->separator = reader->sample.separator;
    layout->fields = count_fields(reader->sample.lines[0], layout->separator);
    apply_names(&reader->heading, &reader->sample, of_vectors, layout);
    if (layout_count(layout, ROLE_IMAGINARY) > 0)
        return STARCG_OK;
    layout->paired = holds_complex_numbers(reader);
    const int64_t width = layout_count(layout, ROLE_NUMBER);
    if (layout_count(layout, ROLE_ROW) > 0 || place_of(reader, 3) >= MAX_ROLES)
        return STARCG_OK;
    TRY((of_vectors ? judge_vectors : judge_matrix)(reader, width, &indices));
    for (int32_t i = 0; i < indices; i++)
        layout->roles[place_of(reader, i)] = i == 0 ? ROLE_ROW : ROLE_COLUMN;
    if (indices == 2 && width == 4) {
        layout->roles[place_of(reader, 3)] = ROLE_IMAGINARY;
        layout->paired = false;
    }
    return STARCG_OK;
}

static void drop_first_record(struct triplets *entries, int64_t numbers)
{
    entries->count--;
    if (entries->positions != NULL)
        memmove(entries->positions, entries->positions + 1, (size_t)entries->count * sizeof *entries->positions);
    memmove(entries->values, entries->values + numbers, (size_t)(entries->count * numbers) * sizeof(double));
}

/* A line too many is a heading if it holds the number of rows, or pandas's column names 0, 1, ... */
static starcg_status finish_table(const struct reader *reader, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const int64_t numbers = layout_numbers(&reader->layout);
    entries->cols = numbers / entries->parts;
    const int64_t rows = reader->request.rows != A_MATRIX ? reader->request.rows : entries->cols;
    bool names = true;
    for (int64_t column = 0; column < entries->cols; column++)
        names = names && entries->values[column * entries->parts] == (double)column;
    if (entries->count == rows + 1 && rows > 1 && (entries->parts == 1 || entries->values[1] == 0) &&
        (names || (numbers == 1 && entries->values[0] == (double)rows)) && reader->heading.names[0] == '\0' &&
        reader->first_is_bare)
        drop_first_record(entries, numbers);
    entries->rows = entries->count;
    return contents_make_dense(contents, true);
}

struct extent {
    int64_t least; /* of all indices */
    int64_t last_row, last_column;
};

static struct extent extent_of(const struct triplets *entries, int64_t first, bool has_columns)
{
    struct extent extent = {INT64_MAX, 0, 0};
    for (int64_t i = first; i < entries->count; i++) {
        const struct position at = entries->positions[i];
        extent = (struct extent){min64(extent.least, has_columns ? min64(at.row, at.column) : at.row),
                                 max64(extent.last_row, at.row), max64(extent.last_column, at.column)};
    }
    return extent;
}

/* The first line may be rows, columns and entries, as in Matrix Market. Two things speak for that: it counts the other
 * lines, and one of those is the last diagonal entry too. */
static starcg_status take_size_line(struct reader *reader, struct triplets *entries)
{
    const int32_t format = reader->request.options->format;
    if (format == FORMAT_TRIPLETS || layout_numbers(&reader->layout) != 1 || entries->count < 2 ||
        reader->heading.size_count > 0)
        return STARCG_OK;
    const struct extent rest = extent_of(entries, 1, true);
    const struct position first = entries->positions[0];
    const int32_t shift = rest.least == 0 && reader->layout.base == 0;
    const double value = entries->values[0];
    bool repeated = false;
    if (format != FORMAT_SIZED_TRIPLETS &&
        (first.row < rest.last_row || first.column < rest.last_column || value != floor(value) || value < 1))
        return STARCG_OK;
    for (int64_t i = 1; i < entries->count; i++)
        repeated = repeated || (entries->positions[i].row == first.row - shift &&
                                entries->positions[i].column == first.column - shift);
    const bool counts = value == (double)(entries->count - 1);
    if (format == FORMAT_SIZED_TRIPLETS || (counts && repeated)) {
        reader->heading =
            (struct heading){.sizes = {first.row + reader->layout.base, first.column + reader->layout.base,
                                       (int64_t)fmin(fmax(value, -1), 0x1p62)},
                             .size_count = 3,
                             .size_line = reader->first_line};
        drop_first_record(entries, 1);
    } else if (counts || repeated) {
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected a header, found a line that may be an entry (--format triplets) or the "
                    "sizes for the %" PRId64 " entries below (--format sized-triplets)",
                    reader->name, reader->first_line, entries->count - 1);
    }
    return STARCG_OK;
}

/* pandas's column names 0, 1, 2 also read as an entry. They stand out above indices with a decimal point. */
static starcg_status take_numbered_header(const struct reader *reader, struct triplets *entries)
{
    if (reader->request.options->format == FORMAT_TRIPLETS || layout_numbers(&reader->layout) != 1 ||
        entries->count < 2 || !reader->first_is_bare || reader->heading.names[0] != '\0' ||
        entries->positions->row + reader->layout.base != 0 || entries->positions->column != 1 || *entries->values != 2)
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

/* Indices count from 0 if one of them is 0. In a lone index of a sparse vector, nothing may show that. */
static starcg_status finish_triplets(struct reader *reader, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const struct request request = reader->request;
    const struct heading *const heading = &reader->heading;
    const bool has_columns = layout_count(&reader->layout, ROLE_COLUMN) > 0;
    if (has_columns) {
        TRY(take_numbered_header(reader, entries));
        TRY(take_size_line(reader, entries));
    }
    const struct extent extent = extent_of(entries, 0, has_columns);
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
    const bool lying = extent.last_row == shift && extent.last_column > shift;
    entries->rows = max64(extent.last_row + 1 - shift, lying ? 1 : request.rows);
    entries->cols = has_columns ? max64(extent.last_column + 1 - shift, lying ? request.rows : 1) : 1;
    if (heading->size_count == 3 && heading->sizes[0] <= INT32_MAX && heading->sizes[1] <= INT32_MAX) {
        entries->rows = max64(entries->rows, heading->sizes[0]);
        entries->cols = max64(entries->cols, heading->sizes[1]);
    }
    return layout_numbers(&reader->layout) == 0 ? contents_fill_pattern(contents) : STARCG_OK;
}

/* Sizes are the rows, then perhaps the columns, then perhaps the entries. */
static starcg_status check_sizes(const struct reader *reader, const struct contents *contents)
{
    const struct heading *const heading = &reader->heading;
    const int64_t *const sizes = heading->sizes, count = contents->entries.count;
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

starcg_status read_plain(struct input *input, struct request request, struct contents *contents)
{
    const int64_t base = request.options->index_base == BASE_ONE;
    struct reader reader = {.name = input->name,
                            .request = request,
                            .layout = {.decimal = (enum decimal_choice)request.options->decimal,
                                       .base = base,
                                       .rows = INT32_MAX,
                                       .cols = INT32_MAX,
                                       .count = ANY_COUNT}};
    TRY(read_heading(input, reader.layout.decimal, &reader.heading, &reader.sample));
    reader.first_line = input->lines + 1;
    reader.first_is_bare = !span_holds(reader.sample.lines[0], '.');
    reader.next_is_bare = reader.sample.count < 2 || is_bare(sample_field(&reader.sample, 1, 0));
    reader.layout.count = reader.heading.entries;
    TRY(find_layout(&reader));
    contents->entries.parts = reader.layout.paired || layout_count(&reader.layout, ROLE_IMAGINARY) > 0 ? 2 : 1;
    TRY(read_records(input, &reader.layout, &contents->entries));
    TRY(layout_count(&reader.layout, ROLE_ROW) > 0 ? finish_triplets(&reader, contents)
                                                   : finish_table(&reader, contents));
    return check_sizes(&reader, contents);
}
