#include "io/text/fortran.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "io/text/fields.h"
#include "io/text/lines.h"

enum { WIDEST = 100, LONGEST_FORMAT = 32, BATCH_BYTES = 1 << 22, LINE_GRAIN = 2048 };

bool take_fortran_format(struct span *line, struct fortran_format *format)
{
    char text[LONGEST_FORMAT] = "", *at = text;
    while (STARTS_WITH(*line, " ") || STARTS_WITH(*line, "\t"))
        line->at++;
    if (!STARTS_WITH(*line, "("))
        return false;
    for (int32_t depth = 0, length = 0; length == 0 || depth > 0; line->at++) {
        if (line->at == line->end || length + 1 == LONGEST_FORMAT)
            return false;
        const char c = *line->at;
        depth += (c == '(') - (c == ')');
        if (c != ' ' && c != '(' && c != ')')
            text[length++] = (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
    }
    const long scale = strchr(text, 'P') != NULL ? strtol(text, &at, 10) : 0;
    at += *at == 'P';
    at += *at == ',';
    format->per_line = is_digit(*at) ? strtol(at, &at, 10) : 1;
    if (*at == '\0' || strchr("IEDFG", *at) == NULL || labs(scale) > WIDEST)
        return false;
    format->scale = *at == 'F' ? (int32_t)scale : 0;
    at += at[1] == 'S' || at[1] == 'N' ? 2 : 1;
    format->width = strtol(at, &at, 10);
    return format->per_line > 0 && format->per_line <= MAX_LINE && format->width > 0 && format->width <= WIDEST;
}

struct line {
    struct span text;
    int64_t number;
};

struct batch {
    const char *name;
    struct fortran_block block;
    struct line *lines;
    int64_t line_capacity, number_capacity;
    int64_t first; /* the number that lines[0] begins with */
    double *numbers;
    _Atomic int64_t fault;
};

/* Fortran ignores blanks in a field, as in "1.5E 03". */
static bool parse_field(struct span field, const struct fortran_block *block, double *number)
{
    char text[WIDEST];
    int64_t length = 0;
    for (; field.at < field.end && length < WIDEST; field.at++)
        if (*field.at != ' ')
            text[length++] = *field.at;
        else if (length > 0 && is_digit(text[length - 1]) && field.at + 1 < field.end && field.at[1] != ' ')
            return false;
    const struct span packed = {text, text + length};
    if (field.at < field.end || !field_real(packed, number) || !isfinite(*number))
        return false;
    if (block->format.scale != 0 && !span_holds(packed, 'E') && !span_holds(packed, 'e') && !span_holds(packed, 'D'))
        *number /= pow(10, block->format.scale);
    return block->most == 0 || (*number >= 1 && *number <= (double)block->most && *number == floor(*number));
}

/* Many files violate their declared field widths, so a line with the right number of words is split at blanks
 * instead. */
static starcg_status parse_line(const struct batch *batch, int64_t index)
{
    const struct fortran_block *const block = &batch->block;
    const struct line line = batch->lines[index];
    const int64_t first = batch->first + index * block->format.per_line,
                  count = min64(block->format.per_line, block->count - first);
    const bool by_words = count_fields(line.text, BY_BLANKS) == count;
    const int64_t width =
        block->format.width - (span_length(line.text) == count * (block->format.width - 1)); /* as SciPy writes */
    struct span rest = line.text, field;
    char what[96];
    for (int64_t i = 0; i < count; i++) {
        if (by_words) {
            next_field(&rest, BY_BLANKS, &field);
        } else {
            field = (struct span){rest.at, rest.at + min64(width, span_length(rest))};
            rest.at = field.end;
        }
        if (parse_field(field, block, &batch->numbers[first + i]))
            continue;
        snprintf(what, sizeof what, block->most != 0 ? "%s from 1 to %" PRId64 : "%s", block->what, block->most);
        return expected_at(batch->name, line.number, what, field);
    }
    /* Cards may be numbered from column 73 on, and the last may be padded with zeros. */
    const bool extra = rest.at - line.text.at < 72 && count == block->format.per_line &&
                       next_field(&rest, BY_BLANKS, &field) && field.at - line.text.at < 72;
    return extra ? expected_at(batch->name, line.number, "the end of the line", field) : STARCG_OK;
}

static void parse_lines(void *context, int64_t begin, int64_t end)
{
    struct batch *const batch = context;
    for (int64_t index = begin; index < end && index < batch->fault; index++)
        if (parse_line(batch, index) != STARCG_OK)
            atomic_lower(&batch->fault, index);
}

/* Collects the block's next lines. It reserves room only for as many numbers as the text could hold, whatever the
 * header claims. */
static starcg_status gather_lines(struct input *input, struct batch *batch, int64_t *count)
{
    const struct fortran_block *const block = &batch->block;
    const int64_t per_line = block->format.per_line;
    struct span text;
    TRY(peek_lines(input, BATCH_BYTES, &text));
    const char *const start = text.at;
    if (text.at == text.end)
        return expected(input, block->what, (struct span){NULL, NULL});
    for (*count = 0; text.at < text.end && batch->first + *count * per_line < block->count;) {
        const struct line line = {split_line(&text), ++input->lines};
        struct span words = line.text, word;
        if (!next_field(&words, BY_BLANKS, &word) || *word.at == '%' || *word.at == '#')
            continue;
        const int64_t numbers = min64(per_line, block->count - batch->first - *count * per_line);
        const bool ended = line.text.end < text.end;
        if (span_length(line.text) < numbers * (ended ? 1 : block->format.width))
            return expected(input, "a full line of numbers (is the file cut short?)", line.text);
        if (!reserve(&batch->lines, &batch->line_capacity, *count + 1, sizeof *batch->lines))
            return STARCG_NO_MEMORY;
        batch->lines[(*count)++] = line;
    }
    input_skip(input, text.at - start);
    note_data(input, *count * per_line);
    TRY(note_text(input, text.at - start));
    return reserve(&batch->numbers, &batch->number_capacity, min64(block->count, batch->first + *count * per_line),
                   sizeof(double))
               ? STARCG_OK
               : STARCG_NO_MEMORY;
}

static starcg_status read_batches(struct input *input, struct batch *batch)
{
    for (int64_t count = 0; batch->first < batch->block.count; batch->first += count * batch->block.format.per_line) {
        TRY(gather_lines(input, batch, &count));
        parallel_for(count, LINE_GRAIN, parse_lines, batch);
        if (batch->fault < count)
            return parse_line(batch, batch->fault); /* again, for the message on this thread */
    }
    return STARCG_OK;
}

starcg_status read_fortran_block(struct input *input, struct fortran_block block, double **numbers)
{
    struct batch batch = {.name = input->name, .block = block, .fault = INT64_MAX};
    const starcg_status status = read_batches(input, &batch);
    free(batch.lines);
    *numbers = batch.numbers;
    return status;
}
