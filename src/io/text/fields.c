#include "io/text/fields.h"

#include <math.h>

#include "base/text.h"
#include "io/text/charconv.h"
#include "io/text/spreadsheet.h"

/* Room for the largest double written out in full. */
enum { LONGEST_NUMBER = 1200 };

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

int32_t blank_length(struct span text)
{
    if (text.at == text.end || (*text.at > ' ' && *text.at <= '~'))
        return 0;
    if (is_one_of(*text.at, " \t\f\v\x1A\xA0"))
        return 1;
    if (STARTS_WITH(text, "\xC2\xA0"))
        return 2;
    const bool wide = STARTS_WITH(text, "\xEF\xBB\xBF") || STARTS_WITH(text, "\xE2\x80\x89") ||
                      STARTS_WITH(text, "\xE2\x80\x8B") || STARTS_WITH(text, "\xE2\x80\xAF");
    return wide ? 3 : 0;
}

/* Whether the character cannot be a blank, a separator, a quote or the start of a comment. Most are like that. */
static bool is_plain(char c)
{
    return c > ',' && c <= '~' && c != ';' && c != '`';
}

static void skip_blanks(struct span *text)
{
    for (int32_t length; (length = blank_length(*text)) > 0;)
        text->at += length;
}

static bool begins_comment(struct span text)
{
    return is_one_of(*text.at, "%#!`") && !begins_with_error_cell(text);
}

struct span line_content(struct span line)
{
    skip_blanks(&line);
    struct span content = {line.at, line.at};
    for (bool at_word = true; line.at < line.end && !(at_word && begins_comment(line));) {
        if (is_plain(*line.at)) {
            content.end = ++line.at;
            at_word = false;
            continue;
        }
        const int32_t blank = blank_length(line);
        const bool first_quote = line.at == content.at && *line.at == '"'; /* a spreadsheet quotes a comment */
        at_word = blank > 0 || first_quote;
        line.at += blank > 0 ? blank : 1;
        if (!at_word && line.at[-1] != ',' && line.at[-1] != ';')
            content.end = line.at;
    }
    return content;
}

bool has_content(struct span line)
{
    skip_blanks(&line);
    return line.at < line.end && (is_digit(*line.at) || span_length(line_content(line)) > 0);
}

int64_t pair_length(struct span text)
{
    int32_t commas = 0;
    if (!STARTS_WITH(text, "("))
        return 0;
    for (const char *at = text.at + 1; at < text.end && at - text.at < LONGEST_NUMBER; at++) {
        if (*at == ')')
            return commas == 1 ? at + 1 - text.at : 0;
        if (!is_digit(*at) && !is_one_of(*at, ".,+- \teEdDqQ"))
            return 0;
        commas += *at == ',';
    }
    return 0;
}

static bool separates(char c, enum separator separator)
{
    return c == (char)separator ? c != BY_ANY : separator == BY_ANY && (c == ',' || c == ';');
}

bool next_field(struct span *content, enum separator separator, struct span *field)
{
    const bool loose = separator == BY_BLANKS || separator == BY_ANY;
    for (skip_blanks(content); loose && content->at < content->end && separates(*content->at, separator);
         skip_blanks(content))
        content->at++;
    *field = (struct span){content->at, content->at};
    if (content->at == content->end)
        return false;
    if (*content->at == '(')
        field->end = content->at += pair_length(*content);
    for (bool quoted = false; content->at < content->end;) {
        if (is_plain(*content->at)) {
            field->end = ++content->at;
            continue;
        }
        const int32_t blank = blank_length(*content);
        const bool ends = !quoted && (separates(*content->at, separator) || (loose && blank > 0));
        quoted = quoted != (*content->at == '"');
        content->at += blank > 0 ? blank : 1;
        if (ends)
            break;
        if (blank == 0)
            field->end = content->at;
    }
    if (span_length(*field) >= 2 && is_one_of(*field->at, "\"'") && field->end[-1] == *field->at) {
        *field = (struct span){field->at + 1, field->end - 1};
        skip_blanks(field);
        while (field->end > field->at && field->end[-1] == ' ')
            field->end--;
    }
    return true;
}

int64_t count_fields(struct span content, enum separator separator)
{
    int64_t count = 0;
    for (struct span field; next_field(&content, separator, &field);)
        count++;
    return count;
}

bool has_fields(struct span line, int64_t count)
{
    const struct span content = line_content(line);
    return count_fields(content, BY_BLANKS) == count || count_fields(content, BY_COMMAS) == count ||
           count_fields(content, BY_SEMICOLONS) == count;
}

int32_t field_choice(struct span field, const char *choices)
{
    char word[32] = "";
    if (span_length(field) >= (int64_t)sizeof word || span_holds(field, '\0'))
        return -1;
    for (int64_t i = 0; i < span_length(field); i++)
        word[i] = (char)(field.at[i] >= 'A' && field.at[i] <= 'Z' ? field.at[i] - 'A' + 'a' : field.at[i]);
    return find_choice(choices, word);
}

/* Rewrites a number in C's notation. Fortran drops the letter before an exponent of three digits: 1.5+100. */
static bool respell(struct span field, char *text)
{
    bool has_mark = false;
    if (span_length(field) > LONGEST_NUMBER / 2 - 1)
        return false;
    for (const char *const first = field.at; field.at < field.end; field.at++) {
        char c = *field.at;
        if (STARTS_WITH(field, "\xE2\x88\x92")) { /* the minus sign of typesetters */
            c = '-';
            field.at += 2;
        } else if (is_one_of(c, "+-") && has_mark && is_digit(field.at[-1]) && span_length(field) == 4) {
            *text++ = 'e';
        } else if (c == '+' && field.at == first && span_length(field) > 1 && !is_one_of(field.at[1], "+-\xE2")) {
            continue;
        }
        if (c <= ' ')
            return false;
        has_mark = has_mark || c == '.' || c == ',';
        *text++ = (char)(c == ',' ? '.' : is_one_of(c, "dDqQ") ? 'e' : c);
    }
    *text = '\0';
    return true;
}

bool field_real(struct span field, double *value)
{
    char text[LONGEST_NUMBER];
    if (field.at == field.end)
        return false;
    if (real_from_text(field.at, field.end, value) == field.end)
        return true;
    if (!respell(field, text))
        return false;
    const char *const end = text + strlen(text);
    return real_from_text(text, end, value) == end || parse_real(text, value);
}

static bool field_pair(struct span field, double value[2])
{
    struct span inside = {field.at + 1, field.end - 1}, real, imaginary;
    return next_field(&inside, BY_COMMAS, &real) && next_field(&inside, BY_COMMAS, &imaginary) &&
           field_real(real, &value[0]) && field_real(imaginary, &value[1]);
}

bool field_complex(struct span field, double value[2])
{
    value[0] = value[1] = 0;
    if (pair_length(field) > 0)
        return pair_length(field) == span_length(field) && field_pair(field, value);
    /* Parentheses are stripped only from a complex number, since accountants write negative numbers in them. */
    if (span_length(field) > 2 && *field.at == '(' && field.end[-1] == ')' && is_one_of(field.end[-2], "ijIJ"))
        field = (struct span){field.at + 1, field.end - 1};
    if (span_length(field) < 2 || !is_one_of(field.end[-1], "ijIJ"))
        return field_real(field, &value[0]);
    const char *sign = --field.end - 1;
    while (sign > field.at && !(is_one_of(*sign, "+-") && !is_one_of(sign[-1], "eEdD")))
        sign--;
    const char *const real_end = sign - (sign > field.at && sign[-1] == '+'); /* as in 1+-2j */
    return (sign == field.at || field_real((struct span){field.at, real_end}, &value[0])) &&
           field_real((struct span){sign, field.end}, &value[1]);
}

bool field_whole(struct span field, int64_t least, int64_t most, int64_t *value)
{
    double real = 0;
    const bool thousands = span_length(field) > 4 && field.end[-4] == ',';
    if (thousands || !field_real(field, &real) || real != floor(real) || fabs(real) > 0x1p62)
        return false;
    *value = (int64_t)real;
    return *value >= least && *value <= most;
}
