#include "base/settings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* The key is the first `length` bytes. -1 if there is no such setting. */
static int32_t index_of(const struct settings *settings, const char *key, size_t length)
{
    for (int32_t i = 0; i < settings->count; i++)
        if (strlen(settings->each[i].key) == length && strncmp(settings->each[i].key, key, length) == 0)
            return i;
    return -1;
}

static starcg_status refuse_key(const struct settings *settings, const char *key, size_t length)
{
    char known[MAX_SETTINGS * (sizeof settings->each->key + 2)] = "";
    for (int32_t i = 0; i < settings->count; i++)
        append_item(known, sizeof known, settings->each[i].key);
    return FAIL(STARCG_INVALID, "no plug-in has a setting named '%.*s'; %s%s", (int)length, key,
                settings->count > 0 ? "the settings are " : "load its plug-in first", known);
}

static starcg_status store(struct setting *setting, const char *value)
{
    if (strlen(value) >= sizeof setting->value)
        return FAIL(STARCG_INVALID, "the setting '%s' takes up to %zu bytes", setting->key, sizeof setting->value - 1);
    memmove(setting->value, value, strlen(value) + 1);
    return STARCG_OK;
}

starcg_status settings_declare(struct settings *settings, const char *key, const char *value)
{
    if (*key == '\0' || strlen(key) >= sizeof settings->each->key || strchr(key, '=') != NULL)
        return FAIL(STARCG_INVALID, "a setting needs a key of 1 to %zu bytes, without '='",
                    sizeof settings->each->key - 1);
    if (index_of(settings, key, strlen(key)) >= 0)
        return STARCG_OK;
    if (settings->count == MAX_SETTINGS)
        return FAIL(STARCG_INVALID, "a set of options takes up to %d settings", MAX_SETTINGS);
    struct setting *const added = &settings->each[settings->count];
    snprintf(added->key, sizeof added->key, "%s", key);
    TRY(store(added, value));
    settings->count++;
    return STARCG_OK;
}

starcg_status settings_assign(struct settings *settings, const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    if (assignment[length] != '=')
        return FAIL(STARCG_INVALID, "expected KEY=VALUE, not '%s'", assignment);
    const int32_t index = index_of(settings, assignment, length);
    return index >= 0 ? store(&settings->each[index], assignment + length + 1)
                      : refuse_key(settings, assignment, length);
}

starcg_status settings_read(const struct settings *settings, const char *key, const char **text, double *number)
{
    const int32_t index = index_of(settings, key, strlen(key));
    if (index < 0)
        return refuse_key(settings, key, strlen(key));
    const char *const value = settings->each[index].value;
    if (text != NULL)
        *text = value;
    if (number != NULL && (!parse_real(value, number) || !isfinite(*number)))
        return FAIL(STARCG_INVALID, "the setting '%s' takes a number, not '%s'", key, value);
    return STARCG_OK;
}
