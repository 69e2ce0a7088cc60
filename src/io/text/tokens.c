#include "io/text/tokens.h"

#include <math.h>
#include <stdio.h>

#include "io/text/heading.h"

static bool is_mark(char c)
{
    return c == '(' || c == ')' || c == '[' || c == ']' || c == ':' || c == '=';
}

static int32_t gap_length(struct span text)
{
    return *text.at == ',' || *text.at == ';' || *text.at == '"' ? 1 : blank_length(text);
}

bool next_token(struct span *line, struct span *token)
{
    for (int32_t gap; line->at < line->end && (gap = gap_length(*line)) > 0;)
        line->at += gap;
    token->at = line->at;
    if (line->at < line->end && is_mark(*line->at))
        line->at++;
    else
        while (line->at < line->end && !is_mark(*line->at) && gap_length(*line) == 0)
            line->at++;
    token->end = line->at;
    return token->at < token->end;
}

bool take_words(struct span *line, const char *phrase)
{
    struct span rest = *line, token;
    while (*phrase != '\0') {
        char choices[64] = "";
        const size_t length = strcspn(phrase, " ");
        memcpy(choices, phrase, length < sizeof choices ? length : sizeof choices - 1);
        if (!next_token(&rest, &token) || field_choice(token, choices) < 0)
            return false;
        phrase += length + (phrase[length] == ' ');
    }
    *line = rest;
    return true;
}

bool take_comment_mark(struct span *line)
{
    struct span rest = *line, token;
    if (!next_token(&rest, &token) || (*token.at != '%' && *token.at != '#'))
        return false;
    while (token.at < token.end && (*token.at == '%' || *token.at == '#'))
        token.at++;
    line->at = token.at;
    return true;
}

bool take_whole(struct span *line, int64_t least, int64_t most, int64_t *value)
{
    struct span rest = *line, token;
    if (!next_token(&rest, &token) || !field_whole(token, least, most, value))
        return false;
    *line = rest;
    return true;
}

static bool take_real(struct span *line, double *value)
{
    struct span token;
    return next_token(line, &token) && field_real(token, value);
}

/* Takes a token that ends in i, or whose i stands apart, as if the i were not there. */
static bool take_imaginary_token(struct span *line, struct span *token)
{
    if (!next_token(line, token))
        return false;
    const bool attached = (token->end[-1] | ' ') == 'i';
    token->end -= attached;
    return attached || take_words(line, "i");
}

/* 1.5 + 2. i, with the sign apart. */
static bool take_signed_imaginary(struct span *line, double *value)
{
    struct span rest = *line, sign, token;
    if (!next_token(&rest, &sign) || span_length(sign) != 1 || (*sign.at != '+' && *sign.at != '-') ||
        !take_imaginary_token(&rest, &token) || !field_real(token, value))
        return false;
    *value = *sign.at == '-' ? -*value : *value;
    *line = rest;
    return true;
}

/* 1.5+2i, or 1.5+2 i. */
static bool take_sum(struct span *line, double value[2])
{
    struct span token;
    char text[128];
    if (!take_imaginary_token(line, &token) || span_length(token) >= (int64_t)sizeof text)
        return false;
    memcpy(text, token.at, (size_t)span_length(token));
    text[span_length(token)] = 'i';
    return field_complex((struct span){text, text + span_length(token) + 1}, value);
}

bool take_value(struct span *line, starcg_scalar *value, bool *is_complex)
{
    struct span rest = *line;
    double parts[2] = {0, 0};
    bool both = true;
    if (take_real(&rest, &parts[0])) {
        both = take_signed_imaginary(&rest, &parts[1]);
    } else {
        rest = *line;
        if (take_words(&rest, "(")
                ? !take_real(&rest, &parts[0]) || !take_real(&rest, &parts[1]) || !take_words(&rest, ")")
                : !take_sum(&rest, parts))
            return false;
    }
    if (!isfinite(parts[0]) || !isfinite(parts[1]))
        return false;
    *value = (starcg_scalar){parts[0], parts[1]};
    *is_complex = *is_complex || both;
    *line = rest;
    return true;
}

bool at_line_end(struct span line)
{
    struct span token;
    return !next_token(&line, &token) || !has_content((struct span){token.at, line.end});
}

bool has_token(struct span line)
{
    struct span token;
    return next_token(&line, &token);
}

starcg_status expected_token(const struct input *input, const char *what, struct span rest)
{
    struct span token = rest;
    if (rest.at != NULL)
        next_token(&rest, &token);
    return expected(input, what, token);
}

bool find_below_title(struct span *head, line_test *test, struct span *line)
{
    while (head->at < head->end) {
        *line = split_line(head);
        if (test(*line))
            return true;
        if (holds_numbers(line_content(*line)))
            break;
    }
    return false;
}
