#include "io/text/sample.h"

#include "base/error.h"
#include "io/text/lines.h"

enum { SAMPLE_BYTES = 1 << 16 };

/* Evidence on whether the commas are separators, decimal marks or thousands separators. */
struct clues {
    bool semicolons, blanks; /* these occur between fields */
    bool commas;             /* some comma occurs outside quotes */
    bool separating;         /* some comma cannot be a decimal mark */
    bool grouping;           /* some comma groups digits, as in 1,234.5 or 1.234,5 */
    bool decimal;            /* some comma is very likely a decimal mark */
};

static bool three_digits(const char *at, struct span within)
{
    return at >= within.at && within.end - at >= 3 && is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]);
}

/* For a line with one comma and a point. */
static bool may_group_thousands(struct span content)
{
    const size_t length = (size_t)span_length(content);
    const char *const comma = memchr(content.at, ',', length), *const point = memchr(content.at, '.', length),
                      *const first = comma < point ? comma : point, *const digits = content.at + (*content.at == '-');
    const struct span tail = {first + 4, content.end};
    return first > digits && first - digits <= 3 && *digits != '0' && three_digits(first + 1, content) &&
           tail.at == (comma < point ? point : comma) && !span_holds((struct span){tail.at + 1, tail.end}, '.');
}

static void note_commas(struct span content, struct clues *clues)
{
    int32_t commas = 0;
    bool quoted = false;
    for (const char *at = content.at; at < content.end; at++) {
        at += max64(pair_length((struct span){at, content.end}) - 1, 0);
        quoted = quoted != (*at == '"');
        clues->semicolons = clues->semicolons || (!quoted && *at == ';');
        if (quoted || *at != ',')
            continue;
        commas++;
        clues->separating = clues->separating || at == content.at || !is_digit(at[-1]) || !is_digit(at[1]);
        clues->decimal = clues->decimal || (at + 2 < content.end && at[1] == '0' && is_digit(at[2]));
    }
    clues->commas = clues->commas || commas > 0;
    const bool both = commas == 1 && span_holds(content, '.'), grouping = both && may_group_thousands(content);
    clues->grouping = clues->grouping || grouping;
    clues->separating = clues->separating || commas > 1 || (both && !grouping);
    clues->decimal = clues->decimal || commas == 0 || span_holds(content, 'e') || span_holds(content, 'E');
}

/* Whether two numbers have only blanks between them. */
static bool has_bare_gap(struct span content)
{
    struct span word;
    double value = 0;
    for (bool after_number = false; next_field(&content, BY_BLANKS, &word);) {
        const bool number =
            word.at < word.end && (pair_length(word) == span_length(word) ||
                                   (*word.at != ',' && is_digit(word.end[-1]) && field_real(word, &value)));
        if (number && after_number)
            return true;
        after_number = number;
    }
    return false;
}

/* Whether the first line has a label, and tabs between its cells. */
static bool has_tabbed_labels(const struct sample *sample)
{
    struct span field;
    double value[2];
    bool labels = false;
    int64_t cells = 0;
    if (sample->count == 0)
        return false;
    for (struct span content = sample->lines[0]; next_field(&content, BY_TABS, &field);) {
        const bool number = field_complex(field, value);
        const bool padded = field.at < field.end && (field.end[-1] == ',' || field.end[-1] == ';'); /* those separate */
        if (padded || (!number && !begins_like_label(field) && !labels))
            return false;
        labels = labels || !number;
        cells++;
    }
    return labels && cells > 1;
}

static starcg_status choose_separator(const struct input *input, enum decimal_choice decimal, int64_t fields,
                                      struct sample *sample)
{
    struct clues clues = {0};
    sample->separator = BY_TABS;
    if (has_tabbed_labels(sample))
        return STARCG_OK;
    for (int32_t line = 0; line < sample->count; line++) {
        note_commas(sample->lines[line], &clues);
        clues.blanks = clues.blanks || has_bare_gap(sample->lines[line]);
    }
    sample->separator = clues.semicolons ? BY_SEMICOLONS : BY_BLANKS;
    if (clues.semicolons || clues.blanks || !clues.commas || fields == 1 ||
        (decimal == DECIMAL_COMMA && !clues.separating))
        return STARCG_OK;
    if (clues.separating || decimal == DECIMAL_POINT || fields > 1)
        sample->separator = BY_COMMAS;
    else if (clues.grouping)
        return expected_at(input->name, input->lines + 1,
                           "numbers without thousands separators, or two columns (--decimal point)", sample->lines[0]);
    else if (!clues.decimal)
        return expected_at(input->name, input->lines + 1,
                           "a sign of whether commas separate two columns (--decimal point) or are decimal marks "
                           "(--decimal comma)",
                           sample->lines[0]);
    return STARCG_OK;
}

starcg_status take_sample(struct input *input, enum decimal_choice decimal, int64_t fields, struct sample *sample)
{
    struct span text;
    TRY(peek_lines(input, SAMPLE_BYTES, &text));
    const bool all = input->drained && span_length(text) == input->end - input->begin;
    for (sample->count = 0; sample->count < SAMPLE_LINES && text.at < text.end;) {
        const struct span content = sample->lines[sample->count] = line_content(split_line(&text));
        sample->count += content.at < content.end;
    }
    sample->whole = all && text.at == text.end;
    return choose_separator(input, decimal, fields, sample);
}

/* Accountants write -1234 as (1,234), and some write -1.5 as (1,5). */
static bool may_be_negative(struct span pair, enum decimal_choice decimal)
{
    const char *const comma = memchr(pair.at, ',', (size_t)span_length(pair));
    const bool whole_before = !span_holds((struct span){pair.at, comma}, '.');
    return whole_before && (decimal == DECIMAL_COMMA || (decimal == DECIMAL_AUTO && three_digits(comma + 1, pair) &&
                                                         (comma[4] == ')' || comma[4] == '.')));
}

starcg_status find_notation(const struct input *input, const struct sample *sample, struct layout *layout)
{
    struct span field, doubtful = {NULL, NULL};
    double value[2];
    layout->notation = NOTATION_REAL;
    for (int32_t line = 0; line < sample->count; line++)
        for (struct span content = sample->lines[line]; next_field(&content, sample->separator, &field);) {
            if (field_real(field, value) || !field_complex(field, value))
                continue;
            if (pair_length(field) == 0 || !may_be_negative(field, layout->decimal)) {
                layout->notation = pair_length(field) > 0 ? NOTATION_PAIR : NOTATION_SUM;
                return STARCG_OK;
            }
            doubtful = doubtful.at != NULL ? doubtful : field;
        }
    return doubtful.at == NULL
               ? STARCG_OK
               : expected_at(input->name, input->lines + 1,
                             "a minus sign if the number is negative, or --decimal point if it is complex", doubtful);
}

struct span sample_field(const struct sample *sample, int32_t line, int64_t place)
{
    struct span content = sample->lines[line], field = {content.end, content.end};
    while (place-- >= 0 && next_field(&content, sample->separator, &field))
        continue;
    return field;
}
