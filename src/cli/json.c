#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_string.h"

/* The outer object has a line for each key. */
static void begin_value(struct json *json, const char *key)
{
    if (!json->empty)
        putchar(',');
    fputs(json->depth == 1 ? "\n  " : json->empty ? "" : " ", stdout);
    json->empty = false;
    if (key != NULL) {
        put_json_string(stdout, key);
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
    put_json_string(stdout, text);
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
