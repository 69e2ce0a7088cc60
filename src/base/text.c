#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static locale_t plain;

static void make_c_locale(void)
{
    plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return plain;
}

bool parse_real(const char *text, double *value)
{
    char *end = NULL;
    if (c_locale() == (locale_t)0 || strpbrk(text, "xX \t") != NULL)
        return false;
    *value = strtod_l(text, &end, c_locale());
    return end != text && *end == '\0';
}

bool parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

int32_t find_choice(const char *choices, const char *word)
{
    for (int32_t place = 0;; place++) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(word) && memcmp(choices, word, length) == 0)
            return place;
        if (choices[length] == '\0')
            return -1;
        choices += length + 1;
    }
}

void append_item(char *list, size_t size, const char *item)
{
    const size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used > 0 ? ", " : "", item);
}

starcg_status find_number(const struct named_number *table, const char *name, double *value)
{
    char known[512] = "";
    for (; table->name != NULL; table++) {
        if (strcmp(table->name, name) == 0) {
            *value = table->value;
            return STARCG_OK;
        }
        append_item(known, sizeof known, table->name);
    }
    return FAIL(STARCG_INVALID, "no number is named '%s'; the names include %s", name, known);
}
