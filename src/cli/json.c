#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one. */
static int32_t sequence_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int32_t length = text[0] < 0x80   ? 1
                           : text[0] < 0xC0 ? 0
                           : text[0] < 0xE0 ? 2
                           : text[0] < 0xF0 ? 3
                           : text[0] < 0xF8 ? 4
                                            : 0;
    uint32_t code = text[0] & (0x7FU >> length);
    for (int32_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

static void put_string(const char *text)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0';) {
        const int32_t length = sequence_length(c);
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (*c == '"' || *c == '\\')
            printf("\\%c", *c);
        else if (*c < ' ' || *c == 0x7F)
            printf("\\u%04x", *c);
        else
            fwrite(c, 1, (size_t)length, stdout);
        c += length > 0 ? length : 1;
    }
    putchar('"');
}

/* The outer object has a line for each key. */
static void begin_value(struct json *json, const char *key)
{
    if (!json->empty)
        putchar(',');
    fputs(json->depth == 1 ? "\n  " : json->empty ? "" : " ", stdout);
    json->empty = false;
    if (key != NULL) {
        put_string(key);
        fputs(": ", stdout);
    }
}

struct json json_start(void)
{
    putchar('{');
    return (struct json){1, true};
}

void json_finish(struct json *json)
{
    json->depth = 0;
    puts("\n}");
}

void json_open(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putchar(bracket);
    json->depth++;
    json->empty = true;
}

void json_close(struct json *json, char bracket)
{
    putchar(bracket);
    json->depth--;
    json->empty = false;
}

void json_text(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    put_string(text);
}

void json_number(struct json *json, const char *key, double value)
{
    char text[32] = "null";
    begin_value(json, key);
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(text, stdout);
}

void json_flag(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", stdout);
}
