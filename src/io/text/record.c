#include "io/text/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "io/text/charconv.h"
#include "io/text/lines.h"
#include "io/text/spreadsheet.h"

/* A double holds any integer of this many digits exactly. */
enum { EXACT_DIGITS = 15 };

int64_t layout_count(const struct layout *layout, enum role role)
{
    int64_t count = role == ROLE_NUMBER ? max64(layout->fields - MAX_ROLES, 0) : 0;
    for (int64_t field = 0; field < min64(layout->fields, MAX_ROLES); field++)
        count += layout->roles[field] == role;
    return count;
}

int32_t layout_parts(const struct layout *layout)
{
    return layout->notation != NOTATION_REAL || layout_count(layout, ROLE_IMAGINARY) > 0 ? 2 : 1;
}

int64_t layout_numbers(const struct layout *layout)
{
    return layout_count(layout, ROLE_NUMBER) * layout_parts(layout) + layout_count(layout, ROLE_NODE) +
           layout_count(layout, ROLE_DOF);
}

/* ---- The fast path: plain indices and C's numbers. NULL sends a line to the general parser. ---- */

static const char *skip_spaces(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static const char *quick_digits(const char *at, uint64_t *value)
{
    const char *const first = at;
    uint64_t sum = 0;
    for (; is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *value = sum;
    return at > first && at - first <= EXACT_DIGITS ? at : NULL;
}

static const char *quick_index(const char *at, int64_t base, int64_t size, int32_t *index)
{
    uint64_t value = 0;
    at = quick_digits(at, &value);
    value -= (uint64_t)base;
    *index = (int32_t)value;
    return value < (uint64_t)size ? at : NULL;
}

static const char *quick_number(const char *at, const char *end, double *number)
{
    uint64_t whole = 0;
    at += *at == '+' && is_digit(at[1]);
    const char *const after = quick_digits(at + (*at == '-'), &whole);
    if (after != NULL && *after <= ' ') {
        *number = *at == '-' ? -(double)(int64_t)whole : (double)(int64_t)whole;
        return after;
    }
    at = real_from_text(at, end, number);
    return at != NULL && isfinite(*number) ? at : NULL;
}

static const char *quick_label(const char *at, int64_t most, double *number)
{
    int32_t index = 0;
    at = quick_index(at, 1, most, &index);
    *number = index + 1.0;
    return at;
}

static const char *quick_record(const struct layout *layout, struct span text, struct position *position,
                                double *numbers)
{
    const char *at = skip_spaces(text.at);
    for (int64_t field = 0, next = 0;;) {
        switch (role_of(layout, field)) {
        case ROLE_ROW: at = quick_index(at, layout->base, layout->rows, &position->row); break;
        case ROLE_COLUMN:
            at = quick_index(at, layout->base + layout->column_shift, layout->cols, &position->column);
            break;
        case ROLE_NUMBER: at = quick_number(at, text.end, &numbers[next++]); break;
        case ROLE_IMAGINARY: at = quick_number(at, text.end, &numbers[1]); break;
        case ROLE_NODE: at = quick_label(at, INT32_MAX, &numbers[next++]); break;
        case ROLE_DOF: at = quick_label(at, MAX_DOF, &numbers[next++]); break;
        case ROLE_IGNORED: return NULL;
        }
        if (at == NULL)
            return NULL;
        const char *const after = skip_spaces(at);
        if (++field == layout->fields)
            return *after == '\n' || *after == '\r' ? after : NULL;
        if (layout->separator == BY_BLANKS ? after == at : *after != (char)layout->separator)
            return NULL;
        at = layout->separator == BY_BLANKS ? after : skip_spaces(after + 1);
    }
}

/* ---- The general parser ---- */

static starcg_status refuse(const struct cursor *cursor, const char *what, struct span found)
{
    return expected_at(cursor->name, cursor->line, what, found);
}

/* As in 1,234 and -123,456. */
static bool may_be_thousands(struct span field)
{
    field.at += *field.at == '-' || *field.at == '+';
    const int64_t length = span_length(field);
    return length >= 5 && length <= 7 && *field.at != '0' && field.end[-4] == ',' && is_digit(field.end[-3]) &&
           is_digit(field.end[-2]) && is_digit(field.end[-1]);
}

static starcg_status note_mark(struct cursor *cursor, struct span field)
{
    struct marks *const marks = &cursor->marks;
    const bool comma = span_holds(field, ','), point = span_holds(field, '.');
    if ((comma && marks->decimal == '.') || (point && marks->decimal == ','))
        return refuse(cursor,
                      comma ? "a number with a decimal point and no thousands separator"
                            : "a number with a decimal comma and no thousands separator",
                      field);
    if (comma || point)
        marks->decimal = comma ? ',' : '.';
    if (comma && marks->first_comma_line == 0)
        marks->first_comma_line = cursor->line;
    marks->comma_is_sure = marks->comma_is_sure || (comma && !may_be_thousands(field));
    return STARCG_OK;
}

static starcg_status parse_number(struct cursor *cursor, struct span field, const char *what, enum notation notation,
                                  double *number)
{
    const bool is_complex = notation != NOTATION_REAL;
    if (!(is_complex ? field_complex(field, number) : field_real(field, number)))
        return refuse(cursor, what, field);
    if (is_complex && (pair_length(field) > 0) != (notation == NOTATION_PAIR))
        return refuse(cursor,
                      notation == NOTATION_PAIR ? "a complex number such as (1.0,2.0), as elsewhere in the file" : what,
                      field);
    if (!isfinite(number[0]) || (is_complex && !isfinite(number[1])))
        return refuse(cursor, "a finite number", field);
    return notation == NOTATION_PAIR ? STARCG_OK : note_mark(cursor, field);
}

/* Abaqus gives its internal nodes negative numbers. */
static starcg_status parse_label(const struct cursor *cursor, struct span field, enum role role, double *number)
{
    int64_t label = 0;
    if (role == ROLE_NODE ? !field_whole(field, -INT32_MAX, INT32_MAX, &label)
                          : !field_whole(field, 1, MAX_DOF, &label))
        return refuse(cursor, role == ROLE_NODE ? "a node's number" : "a degree of freedom from 1 to 99", field);
    *number = (double)label;
    return STARCG_OK;
}

static starcg_status parse_index(const struct layout *layout, const struct cursor *cursor, struct span field,
                                 enum role role, int32_t *index)
{
    const int64_t base = layout->base + (role == ROLE_ROW ? 0 : layout->column_shift),
                  last = (role == ROLE_ROW ? layout->rows : layout->cols) - 1 + base;
    int64_t value = -1;
    char what[160];
    if (field_whole(field, base, last, &value)) {
        *index = (int32_t)(value - base);
        return STARCG_OK;
    }
    snprintf(
        what, sizeof what, "a %s from %" PRId64 " to %" PRId64 "%s", role == ROLE_ROW ? "row" : "column", base, last,
        value == 0 && base == 1 && !layout->base_is_fixed ? " (indices are 1-based, unless --index-base is 0)" : "");
    return refuse(cursor, what, field);
}

static starcg_status check_ignored(const struct cursor *cursor, struct span field, bool is_label)
{
    if (begins_with_error_cell(field))
        return refuse(cursor, "a label, not a spreadsheet's error", field);
    if (is_label && field.at == field.end)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected a label, found none; if this is a totals row, delete it",
                    cursor->name, cursor->line);
    return is_label && is_totals_label(field)
               ? refuse(cursor, "data, not a totals row (delete it, or change its label)", field)
               : STARCG_OK;
}

static starcg_status careful_record(const struct layout *layout, struct cursor *cursor, struct span content,
                                    struct position *position, double *numbers)
{
    struct span field;
    for (int64_t place = 0, next = 0; place < layout->fields; place++) {
        const enum role role = role_of(layout, place);
        const bool present = next_field(&content, layout->separator, &field);
        if (!present && layout->may_be_wrapped)
            return refuse(cursor, "a number (or --format wrapped, if all lines are one vector)", field);
        if (present && field.at == field.end && role != ROLE_IGNORED)
            return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected a number in field %" PRId64 ", found it empty",
                        cursor->name, cursor->line, place + 1);
        if (role == ROLE_IGNORED)
            TRY(check_ignored(cursor, field, layout->labels >> place & 1));
        else if (role == ROLE_ROW || role == ROLE_COLUMN)
            TRY(parse_index(layout, cursor, field, role, role == ROLE_ROW ? &position->row : &position->column));
        else if (role == ROLE_NODE || role == ROLE_DOF)
            TRY(parse_label(cursor, field, role, &numbers[next++]));
        else if (role == ROLE_IMAGINARY)
            TRY(parse_number(cursor, field, "an imaginary part", NOTATION_REAL, &numbers[1]));
        else
            TRY(parse_number(cursor, field, "a number", layout->notation,
                             &numbers[next++ * (layout->notation != NOTATION_REAL ? 2 : 1)]));
    }
    while (next_field(&content, layout->separator, &field))
        if (field.at != field.end)
            return refuse(cursor, "the end of the line", field);
    return STARCG_OK;
}

static starcg_status take_wrapped(const struct layout *layout, struct cursor *cursor, double *number)
{
    struct span field;
    next_field(&cursor->rest, layout->separator, &field);
    return field.at < field.end ? parse_number(cursor, field, "a number", layout->notation, number)
                                : FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected a number, found an empty field",
                                       cursor->name, cursor->line);
}

starcg_status parse_record(const struct layout *layout, struct cursor *cursor, struct position *position,
                           double *numbers, bool *found)
{
    struct span *const text = &cursor->text;
    *position = (struct position){0, 0};
    *found = true;
    if (cursor->rest.at < cursor->rest.end)
        return take_wrapped(layout, cursor, numbers);
    cursor->line++;
    const char *const end = layout->notation != NOTATION_REAL || cursor->marks.decimal == ','
                                ? NULL
                                : quick_record(layout, *text, position, numbers);
    if (end != NULL) {
        if (cursor->marks.decimal == 0 && span_holds((struct span){text->at, end}, '.'))
            cursor->marks.decimal = '.';
        text->at = end + 1 + (end[0] == '\r' && end + 1 < text->end && end[1] == '\n');
        return STARCG_OK;
    }
    if (*text->at == '\n' || *text->at == '\r') {
        cursor->line += skip_empty_lines(text) - 1;
        *found = false;
        return STARCG_OK;
    }
    const struct span content = line_content(split_line(text));
    *found = content.at < content.end;
    if (*found && layout->wrapped) {
        cursor->rest = content;
        return take_wrapped(layout, cursor, numbers);
    }
    return *found ? careful_record(layout, cursor, content, position, numbers) : STARCG_OK;
}
