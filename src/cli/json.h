/* Writes one JSON object to standard output. It is valid whatever the text and the numbers are. */
#ifndef STARCG_CLI_JSON_H
#define STARCG_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

struct json {
    int32_t depth;
    bool empty; /* nothing is in the innermost object or array yet */
};

struct json json_start(void);
void json_finish(struct json *json);

/* In all of these, `key` is NULL inside an array. */

/* `bracket` is '{' or '[', and json_close takes its partner. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* Bytes that are not UTF-8 become U+FFFD. */
void json_text(struct json *json, const char *key, const char *text);

/* null if it is not finite. */
void json_number(struct json *json, const char *key, double value);

void json_flag(struct json *json, const char *key, bool value);

#endif
