#include "io/text/lines.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/integers.h"

struct span split_line(struct span *text)
{
    struct span line = {text->at, text->at};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    text->at = line.end;
    text->at += STARTS_WITH(*text, "\r\n") ? 2 : text->at < text->end;
    return line;
}

const char *end_of_lines(struct span text)
{
    const char *end = text.end - (text.end > text.at && text.end[-1] == '\r'); /* its LF may be yet to come */
    while (end > text.at && end[-1] != '\n' && end[-1] != '\r')
        end--;
    return end;
}

starcg_status refuse_long_line(const struct input *input)
{
    return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected a line of less than %d MiB, found a longer one", input->name,
                input->lines + 1, MAX_LINE >> 20);
}

starcg_status note_text(struct input *input, int64_t bytes)
{
    if ((input->filler += bytes) <= MAX_FILLER)
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s:%" PRId64 ": expected data, found more than %d MiB of blank lines, comments or other text",
                input->name, input->lines, MAX_FILLER >> 20);
}

starcg_status peek_lines(struct input *input, int64_t wanted, struct span *lines)
{
    for (;; wanted *= 2) {
        TRY(input_peek(input, wanted, lines));
        if (span_length(*lines) < wanted)
            return STARCG_OK;
        lines->end = end_of_lines((struct span){lines->at, lines->at + wanted});
        if (lines->end > lines->at)
            return STARCG_OK;
        if (wanted >= MAX_LINE)
            return refuse_long_line(input);
    }
}

starcg_status next_line(struct input *input, struct span *line)
{
    struct span lines;
    TRY(peek_lines(input, 4, &lines));
    *line = (struct span){NULL, NULL};
    if (span_length(lines) == 0)
        return STARCG_OK;
    *line = split_line(&lines);
    input_skip(input, lines.at - line->at);
    input->lines++;
    return STARCG_OK;
}

starcg_status next_line_that(struct input *input, line_test *test, struct span *line)
{
    for (bool found = false; !found;) {
        struct span text;
        TRY(peek_lines(input, 256, &text));
        const char *const start = text.at;
        *line = (struct span){NULL, NULL};
        if (text.at == text.end)
            return STARCG_OK;
        while (!found && (input->lines += skip_empty_lines(&text), text.at < text.end)) {
            *line = split_line(&text);
            input->lines++;
            found = test(*line);
        }
        input_skip(input, text.at - start);
        TRY(note_text(input, text.at - start));
    }
    return STARCG_OK;
}

starcg_status expected_at(const char *name, int64_t line, const char *what, struct span found)
{
    char shown[48] = "'";
    const char *text = shown;
    if (found.at == found.end) {
        text = found.at != NULL ? "the end of the line" : "the end of the file";
    } else if (memchr(found.at, 0, (size_t)span_length(found)) != NULL) {
        text = "a zero byte (is it a binary file, or UTF-16 without its mark?)";
    } else {
        const int64_t length = min64(span_length(found), sizeof shown - 3);
        for (int64_t i = 0; i < length; i++)
            shown[i + 1] = (char)(found.at[i] >= ' ' && found.at[i] <= '~' ? found.at[i] : '?');
        shown[length + 1] = '\'';
    }
    return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %s, found %s", name, max64(line, 1), what, text);
}
