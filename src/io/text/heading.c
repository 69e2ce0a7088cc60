#include "io/text/heading.h"

#include <stdio.h>

#include "base/error.h"
#include "io/text/lines.h"
#include "io/text/spreadsheet.h"

enum { MAX_HEADING = 1 << 20 };

static const char ROW_NAMES[] = "row|rows|i|r|row_index|rowindex|row_idx|index|idx|id|node|dof";
static const char COLUMN_NAMES[] = "col|cols|column|columns|j|c|col_index|colindex|col_idx|column_index";
static const char VALUE_NAMES[] = "value|values|val|vals|v|x|data|entry|coefficient|real|re";
static const char IMAGINARY_NAMES[] = "imag|im|imaginary";

bool holds_numbers(struct span content)
{
    enum { ENOUGH = 64 };
    int32_t words = 0, numbers = 0;
    bool first = false;
    const bool labelled = count_fields(content, BY_BLANKS) == 1; /* as in "north,1.5" */
    double value[2];
    for (struct span word; words < ENOUGH && next_field(&content, BY_ANY, &word); words++) {
        const bool number = field_complex(word, value);
        if (begins_with_error_cell((struct span){word.at, content.end}) || field_choice(word, "n/a") == 0)
            return true;
        first = words == 0 ? number : first;
        numbers += number;
    }
    return 2 * numbers + ((first && words == 2) || labelled) > words;
}

static enum separator cell_separator(struct span content)
{
    return span_holds(content, '\t') ? BY_TABS : span_holds(content, ';') ? BY_SEMICOLONS : BY_COMMAS;
}

static bool has_number(struct span content, enum separator separator)
{
    struct span field;
    double value[2];
    while (next_field(&content, separator, &field))
        if (field_complex(field, value))
            return true;
    return false;
}

/* Whether a line that is mostly words is a row all the same, as "left end,30" is. It is if it has a number in a cell of
 * its own, and the lines from there to the data have as many cells. Settings above the column names fail that test. */
static bool begins_rows(struct span content, struct span rest)
{
    enum { ENOUGH = 32 };
    const enum separator separator = cell_separator(content);
    const int64_t cells = count_fields(content, separator);
    if (cells < 2 || !has_number(content, separator))
        return false;
    for (int32_t lines = 0; lines < ENOUGH && rest.at < rest.end;) {
        content = line_content(split_line(&rest));
        if (content.at == content.end)
            continue;
        if (count_fields(content, separator) != cells || !has_number(content, separator))
            return false;
        lines = holds_numbers(content) ? ENOUGH : lines + 1;
    }
    return true;
}

/* Detects a mangled Matrix Market banner. Skipping it as a title would leave a symmetric matrix unmirrored. */
static bool is_damaged_banner(struct span line)
{
    struct span word;
    while (next_field(&line, BY_ANY, &word))
        if (field_choice(word, "coordinate|array") >= 0 && next_field(&line, BY_ANY, &word))
            return field_choice(word, "real|double|integer|complex|pattern") >= 0;
    return false;
}

/* pandas names unnamed columns 0, 1, ... and leaves its index without a name. */
static bool is_numbered_header(struct span line, struct span rest)
{
    const struct span next = rest.at < rest.end ? split_line(&rest) : rest;
    const bool quoted = STARTS_WITH(line, "\"\"");
    struct span field;
    int64_t count = 0, number = 0;
    line.at += quoted ? 2 : 0;
    if (line.at == line.end || next.at == next.end || *line.at == *next.at || !span_holds(next, *line.at) ||
        (*line.at != ',' && *line.at != ';' && *line.at != '\t'))
        return false;
    for (; next_field(&line, BY_ANY, &field); count++)
        if (span_holds(field, '.') || !field_whole(field, count, count, &number))
            return false;
    return count > 0;
}

static struct span names_of(const struct heading *heading)
{
    return (struct span){heading->names, heading->names + strlen(heading->names)};
}

static enum role role_named(struct span name)
{
    return field_choice(name, ROW_NAMES) >= 0         ? ROLE_ROW
           : field_choice(name, COLUMN_NAMES) >= 0    ? ROLE_COLUMN
           : field_choice(name, VALUE_NAMES) >= 0     ? ROLE_NUMBER
           : field_choice(name, IMAGINARY_NAMES) >= 0 ? ROLE_IMAGINARY
                                                      : ROLE_IGNORED;
}

/* Whether at least two of the words are known column names, and most of them are. */
static bool names_roles(struct span names)
{
    int64_t known = 0, all = 0;
    for (struct span name; next_field(&names, BY_ANY, &name); all++)
        known += role_named(name) != ROLE_IGNORED;
    return known >= 2 && 2 * known > all;
}

/* Whether a line below the column names is a row whose last cell is no proper number, such as "north,1500-". */
static bool is_spoilt_row(struct span content, struct span names)
{
    const enum separator separator = cell_separator(names);
    struct span last = {content.at, content.at};
    int64_t cells = 0, digits = 0, letters = 0;
    for (struct span cell; next_field(&content, separator, &cell); cells++)
        last = cell;
    for (; last.at < last.end; last.at++) {
        digits += is_digit(*last.at);
        letters += begins_like_label(last);
    }
    return cells > 1 && cells == count_fields(names, separator) && digits > 1 && digits >= letters;
}

static starcg_status pass_words(struct input *input, struct heading *heading)
{
    int64_t passed = 0;
    for (struct span rest, line;; passed += rest.at - line.at) {
        TRY(peek_lines(input, sizeof heading->names * 4, &rest));
        if (rest.at == rest.end)
            return STARCG_OK;
        line = split_line(&rest);
        struct span content = line_content(line);
        if (span_holds(line, '\0'))
            return expected_at(input->name, input->lines + 1, "a matrix or vectors in a format that starcg reads",
                               line);
        if (is_damaged_banner(line))
            return expected_at(input->name, input->lines + 1, "the header %%MatrixMarket, in the first 64 KiB", line);
        if ((holds_numbers(content) || begins_rows(content, rest) || is_spoilt_row(content, names_of(heading))) &&
            !is_numbered_header(line, rest))
            return STARCG_OK;
        if (passed > MAX_HEADING)
            return expected_at(input->name, input->lines + 1, "numbers within the first MiB", line);
        if (STARTS_WITH(line, "#")) /* NumPy's savetxt writes the names as a comment */
            content = line_content((struct span){line.at + 1, line.end});
        if (STARTS_WITH(content, "nnz: ")) /* Octave's, whose files may hold further matrices */
            field_whole((struct span){content.at + strlen("nnz: "), content.end}, 0, INT64_MAX, &heading->entries);
        /* A line of units or a remark below the names does not replace them. */
        if (content.at < content.end && (!names_roles(names_of(heading)) || names_roles(content))) {
            snprintf(heading->names, sizeof heading->names, "%.*s", (int)span_length(content), content.at);
            heading->may_omit_index = *line.at == '\t' || *line.at == '"';
        }
        input_skip(input, rest.at - line.at);
        input->lines++;
    }
}

/* Takes the first line as sizes if it is one to three whole numbers, and the next has more fields, with no names. */
static bool take_sizes(const struct sample *sample, struct heading *heading)
{
    struct span content = sample->lines[0], field;
    const int64_t count = count_fields(content, BY_ANY);
    const int64_t below = sample->count > 1 ? count_fields(sample->lines[1], sample->separator) : 0;
    if (count > 3 || count >= below || count_fields(names_of(heading), sample->separator) == below)
        return false;
    for (int32_t i = 0; next_field(&content, BY_ANY, &field); i++)
        if (!field_whole(field, 0, INT64_MAX, &heading->sizes[i]))
            return false;
    heading->size_count = (int32_t)count;
    return true;
}

starcg_status read_heading(struct input *input, enum decimal_choice decimal, struct heading *heading,
                           struct sample *sample)
{
    struct span line;
    *heading = (struct heading){.entries = ANY_COUNT};
    TRY(pass_words(input, heading));
    const char *const comma = strchr(heading->names, ',');
    const int64_t fields = comma != NULL && comma[1] != ' ' ? 2 : 0;
    TRY(take_sample(input, decimal, fields, sample));
    if (sample->count == 0)
        return heading->names[0] == '\0' ? FAIL(STARCG_INVALID, "%s: the file is empty", input->name)
                                         : expected(input, "lines of numbers", (struct span){NULL, NULL});
    if (!take_sizes(sample, heading))
        return STARCG_OK;
    TRY(next_line(input, &line));
    heading->size_line = input->lines;
    TRY(take_sample(input, decimal, fields, sample));
    return sample->count > 0 ? STARCG_OK : expected(input, "lines of numbers next", line);
}

bool column_runs(const struct sample *sample, int64_t place, int64_t first, int64_t step)
{
    int64_t value = 0;
    for (int32_t line = 0; line < sample->count; line++)
        if (!field_whole(sample_field(sample, line, place), first + step * line, first + step * line, &value))
            return false;
    return true;
}

bool column_is_distinct(const struct sample *sample, int64_t place, bool rising)
{
    int64_t indices[SAMPLE_LINES];
    for (int32_t line = 0; line < sample->count; line++) {
        if (!field_whole(sample_field(sample, line, place), 0, INT32_MAX, &indices[line]))
            return false;
        for (int32_t earlier = 0; earlier < line; earlier++)
            if (rising ? indices[earlier] >= indices[line] : indices[earlier] == indices[line])
                return false;
    }
    return true;
}

static bool column_is_empty(const struct sample *sample, int64_t place)
{
    bool empty = true;
    for (int32_t line = 0; line < sample->count; line++)
        empty = empty && span_length(sample_field(sample, line, place)) == 0;
    return empty;
}

static bool names_a_column(struct span names)
{
    struct span name;
    while (next_field(&names, BY_ANY, &name))
        if (field_choice(name, COLUMN_NAMES) >= 0)
            return true;
    return false;
}

static bool holds_indices(const struct sample *sample, int64_t place)
{
    int64_t index = 0;
    return field_whole(sample_field(sample, 0, place), 0, INT32_MAX, &index);
}

/* Assigns roles to the fields from `first` on. If several names could mean the row, the last wins: "id, row, col,
 * value". */
static void name_fields(struct span names, const struct sample *sample, int64_t first, struct layout *layout)
{
    struct span name;
    for (int64_t place = first, row = -1; place < layout->fields && next_field(&names, sample->separator, &name);
         place++) {
        enum role role = role_named(name);
        if ((role == ROLE_ROW || role == ROLE_COLUMN) && !holds_indices(sample, place))
            role = ROLE_IGNORED;
        if (role == ROLE_ROW && row >= 0 && field_choice(name, "index|idx|id|node|dof") >= 0)
            role = ROLE_IGNORED;
        if (role == ROLE_ROW && row >= 0)
            layout->roles[row] = ROLE_IGNORED;
        row = role == ROLE_ROW ? place : row;
        layout->roles[place] = role;
    }
}

/* If no field is named as the value and only one is left, that one is the value. */
static bool settle_value(struct layout *named, int64_t first)
{
    const bool one_left = layout_count(named, ROLE_NUMBER) == 0 && layout_count(named, ROLE_IGNORED) == first + 1;
    for (int64_t place = first; one_left && place < named->fields; place++)
        named->roles[place] = named->roles[place] == ROLE_IGNORED ? ROLE_NUMBER : named->roles[place];
    return layout_count(named, ROLE_NUMBER) == 1 && layout_count(named, ROLE_IMAGINARY) <= 1;
}

static bool holds_labels(const struct sample *sample, int64_t place)
{
    double value[2];
    for (int32_t line = 0; line < sample->count; line++) {
        const struct span field = sample_field(sample, line, place);
        if (!begins_like_label(field) || field_complex(field, value))
            return false;
    }
    return sample->count > 1;
}

void apply_names(const struct heading *heading, const struct sample *sample, bool of_vectors, struct layout *layout)
{
    struct span names = names_of(heading), rest = names, name;
    int64_t count = count_fields(names, sample->separator), first = 0;
    const bool counts_up = column_runs(sample, 0, 0, 1) || column_runs(sample, 0, 1, 1);
    next_field(&rest, sample->separator, &name);
    /* pandas and R write an index column whose name is empty or, with blank separators, missing. If a vector's index is
     * out of order, the vector was sorted, and the index gives the rows. */
    const bool unnamed = count == layout->fields && count > 1 && name.at == name.end,
               omitted = count == layout->fields - 1 && count > 0 && column_is_distinct(sample, 0, false) &&
                         (heading->may_omit_index || (count >= 3 && names_a_column(names)));
    if (unnamed || omitted) {
        const bool sorted = of_vectors && layout->fields == 2 && column_is_distinct(sample, 0, false) &&
                            !column_is_distinct(sample, 0, true);
        names = unnamed ? rest : names;
        count += omitted;
        layout->roles[first++] = sorted ? ROLE_ROW : ROLE_IGNORED;
        if (sorted)
            return;
    }
    while (first < min64(layout->fields - 1, MAX_ROLES) && column_is_empty(sample, first)) {
        next_field(&names, sample->separator, &name);
        layout->roles[first++] = ROLE_IGNORED;
    }
    if (count < layout->fields || count > MAX_ROLES)
        return;
    struct layout named = *layout;
    named.fields = count;
    name_fields(names, sample, first, &named);
    const int64_t rows = layout_count(&named, ROLE_ROW), columns = layout_count(&named, ROLE_COLUMN);
    const bool settled = settle_value(&named, first), all_used = layout_count(&named, ROLE_IGNORED) == first;
    const bool one_vector = of_vectors && count == layout->fields && all_used && columns == 0 &&
                            (rows == 1 || layout_count(&named, ROLE_IMAGINARY) == 1);
    if (settled && ((rows == 1 && columns == 1) || one_vector)) {
        *layout = named;
        return;
    }
    for (int64_t place = first; count == layout->fields && place < count; place++)
        if (layout_count(layout, ROLE_NUMBER) > 1 &&
            (holds_labels(sample, place) || (of_vectors && place == 0 && named.roles[0] == ROLE_ROW && counts_up)))
            layout->roles[place] = ROLE_IGNORED;
}
