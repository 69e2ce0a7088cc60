#include "io/formats/plain_layout.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "io/text/lines.h"

static starcg_status refuse_ambiguous(const struct plain_text *reader, const char *as_triplets, const char *as_table)
{
    return FAIL(STARCG_INVALID,
                "%s:%" PRId64
                ": expected a header, found numbers that may be %s (--format triplets) or %s (--format table)",
                reader->name, reader->first_line, as_triplets, as_table);
}

/* The index of the field that holds this column, skipping ignored fields. */
static int64_t place_of(const struct plain_text *reader, int64_t column)
{
    int64_t place = 0;
    while (role_of(&reader->layout, place) == ROLE_IGNORED || column-- > 0)
        place++;
    return place;
}

static struct span cell(const struct plain_text *reader, int32_t line, int64_t column)
{
    return sample_field(&reader->sample, line, place_of(reader, column));
}

/* Counts the sampled lines that begin with this many indices. */
static int32_t lines_with_indices(const struct plain_text *reader, int32_t indices)
{
    int32_t count = 0;
    int64_t index = 0;
    for (int32_t line = 0; line < reader->sample.count; line++)
        count += field_whole(cell(reader, line, 0), 0, INT32_MAX, &index) &&
                 field_whole(cell(reader, line, indices - 1), 0, INT32_MAX, &index);
    return count;
}

/* Whether a square sample could be a dense matrix: it is nearly symmetric, or as triplets it would not be a square
 * matrix. */
static bool may_be_dense(const struct plain_text *reader)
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

static bool counts_up(const struct plain_text *reader, int64_t column)
{
    const int64_t place = place_of(reader, column);
    return reader->sample.count > 2 &&
           (column_runs(&reader->sample, place, 0, 1) || column_runs(&reader->sample, place, 1, 1));
}

/* The next two functions decide how many leading fields are indices, which is 0 for a table. */

static starcg_status classify_matrix(const struct plain_text *reader, int64_t width, int32_t *indices)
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

/* Vectors are a table, unless their first columns look like indices. The evidence is the number of lines, and whether
 * those columns lack a decimal point. */
static starcg_status classify_vectors(const struct plain_text *reader, int64_t width, int32_t *indices)
{
    const struct sample *const sample = &reader->sample;
    const int32_t format = reader->request.options->format, count = width == 2 ? 1 : 2;
    *indices = 0;
    if (width < 2 || format == FORMAT_TABLE || format == FORMAT_WRAPPED)
        return STARCG_OK;
    const int64_t next = place_of(reader, 1), rows = reader->request.rows;
    const bool indexed = width <= 4 && lines_with_indices(reader, count) == sample->count,
               bare = is_bare(cell(reader, 0, 0));
    const bool fits =
        !sample->whole || sample->count == rows || sample->count == rows + 1 || (sample->count == 1 && width == rows);
    const bool one_vector = indexed && count == 2 && column_is_distinct(sample, place_of(reader, 0), false) &&
                            (column_runs(sample, next, 0, 0) || column_runs(sample, next, 1, 0));
    int64_t first = 0;
    const bool sized = format == FORMAT_SIZED_TRIPLETS && bare && field_whole(cell(reader, 0, 0), rows, rows, &first);
    if ((indexed && (format == FORMAT_TRIPLETS || sized)) || (one_vector && (!fits || (bare && sample->count > 2))))
        *indices = count;
    else if (fits && counts_up(reader, 0) && (one_vector || bare))
        return refuse_ambiguous(reader, "indices and values", "several vectors");
    return STARCG_OK;
}

/* A row's label is its first field that is not empty, if that is ignored. In a table it may stand further on. */
static uint32_t find_labels(const struct plain_text *reader)
{
    const struct layout *const layout = &reader->layout;
    for (int64_t place = 0; place < min64(layout->fields, MAX_ROLES); place++) {
        if (layout->roles[place] == ROLE_IGNORED && span_length(sample_field(&reader->sample, 0, place)) > 0)
            return 1U << place;
        if (layout->roles[place] != ROLE_IGNORED && layout_count(layout, ROLE_ROW) > 0)
            break;
    }
    return 0;
}

static starcg_status find_layout(const struct input *input, struct plain_text *reader)
{
    struct layout *const layout = &reader->layout;
    const bool of_vectors = reader->request.rows != A_MATRIX;
    int32_t indices = 0;
    layout->separator = reader->sample.separator;
    layout->fields = count_fields(reader->sample.lines[0], layout->separator);
    apply_names(&reader->heading, &reader->sample, of_vectors, layout);
    layout->labels = find_labels(reader);
    if (layout_count(layout, ROLE_IMAGINARY) > 0)
        return STARCG_OK;
    TRY(find_notation(input, &reader->sample, layout));
    const int64_t width = layout_count(layout, ROLE_NUMBER);
    if (layout_count(layout, ROLE_ROW) > 0 || place_of(reader, 3) >= MAX_ROLES)
        return STARCG_OK;
    TRY((of_vectors ? classify_vectors : classify_matrix)(reader, width, &indices));
    for (int32_t i = 0; i < indices; i++)
        layout->roles[place_of(reader, i)] = i == 0 ? ROLE_ROW : ROLE_COLUMN;
    if (indices == 2 && width == 4) {
        layout->roles[place_of(reader, 3)] = ROLE_IMAGINARY;
        layout->notation = NOTATION_REAL;
    }
    return STARCG_OK;
}

/* Counts the lines of data that lie ahead, up to `most`. */
static starcg_status count_lines(struct input *input, int64_t most, int64_t *count)
{
    *count = 0;
    for (int64_t passed = 0, wanted = 1 << 16; *count < most; wanted += wanted / 2) {
        struct span text;
        TRY(peek_lines(input, wanted, &text));
        const char *const start = text.at;
        for (text.at += min64(passed, span_length(text)); skip_empty_lines(&text), *count < most && text.at < text.end;)
            *count += has_content(split_line(&text));
        passed = text.at - start;
        if (input->drained && passed == input->end - input->begin)
            break;
        if (passed - *count * BYTES_PER_FIELD > MAX_FILLER)
            *count = most;
    }
    return STARCG_OK;
}

static bool is_ragged(const struct plain_text *reader)
{
    bool ragged = false;
    for (int32_t line = 0; line < reader->sample.count; line++)
        ragged = ragged || count_fields(reader->sample.lines[line], reader->sample.separator) != reader->layout.fields;
    return ragged;
}

/* Lines of several numbers are one wrapped vector if they are too few for a table of the known length. Two or three
 * full columns, or named ones, are more often a value for each node and direction, in an order that the file does not
 * tell. This outdates the sample. */
static starcg_status find_wrapping(struct input *input, struct plain_text *reader)
{
    struct layout *const layout = &reader->layout;
    const int32_t format = reader->request.options->format;
    const bool sized = reader->heading.size_count == 1;
    const int64_t width = layout->fields, length = reader->request.rows != A_MATRIX ? reader->request.rows
                                                   : sized                          ? reader->heading.sizes[0]
                                                                                    : 0;
    if (width < 2 || layout_count(layout, ROLE_NUMBER) < width || format == FORMAT_TABLE)
        return STARCG_OK;
    const bool ragged = is_ragged(reader);
    const struct span names = {reader->heading.names, strchr(reader->heading.names, '\0')};
    const bool nodal = width <= 3 || count_fields(names, layout->separator) == width;
    const int64_t needed = ragged ? length - 1 : divide_up(length, width);
    int64_t lines = 0;
    TRY(count_lines(input, (length > 0 ? needed : format == FORMAT_WRAPPED ? width : 0) + 1, &lines));
    layout->may_be_wrapped = reader->request.rows == A_MATRIX;
    layout->wrapped = (format == FORMAT_WRAPPED && length == 0 && (ragged || lines != width)) ||
                      (lines > 1 && (ragged ? lines <= needed : lines == needed));
    if (!layout->wrapped)
        return STARCG_OK;
    if (!ragged && !sized && format != FORMAT_WRAPPED && nodal && length % width == 0)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected vectors of %" PRId64 " rows, found %" PRId64 " x %" PRId64
                    "; if that is one vector, to be read line by line, give --format wrapped",
                    reader->name, reader->first_line, length, lines, width);
    layout->fields = 1;
    layout->count = length > 0 ? length : ANY_COUNT;
    return STARCG_OK;
}

starcg_status look_at_plain(struct input *input, struct request request, struct plain_text *reader)
{
    const int64_t base = request.options->index_base == BASE_ONE;
    *reader = (struct plain_text){.name = input->name,
                                  .request = request,
                                  .layout = {.decimal = (enum decimal_choice)request.options->decimal,
                                             .base = base,
                                             .rows = INT32_MAX,
                                             .cols = INT32_MAX,
                                             .count = ANY_COUNT}};
    TRY(read_heading(input, reader->layout.decimal, &reader->heading, &reader->sample));
    reader->first_line = input->lines + 1;
    reader->first_is_bare = !span_holds(reader->sample.lines[0], '.');
    reader->next_is_bare = reader->sample.count < 2 || is_bare(sample_field(&reader->sample, 1, 0));
    reader->layout.count = reader->heading.entries;
    TRY(find_layout(input, reader));
    return find_wrapping(input, reader);
}
