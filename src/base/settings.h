/* The settings that plug-ins have declared, each a key with a text. */
#ifndef STARCG_BASE_SETTINGS_H
#define STARCG_BASE_SETTINGS_H

#include "starcg.h"

enum { MAX_SETTINGS = 16 };

/* It starts zeroed, and may be copied. */
struct settings {
    int32_t count;
    struct setting {
        char key[48], value[464];
    } each[MAX_SETTINGS];
};

/* A key that is there already keeps its value. */
starcg_status settings_declare(struct settings *settings, const char *key, const char *value);

/* From "KEY=VALUE". */
starcg_status settings_assign(struct settings *settings, const char *assignment);

/* Fills each of `text` and `number` unless it is NULL. */
starcg_status settings_read(const struct settings *settings, const char *key, const char **text, double *number);

#endif
