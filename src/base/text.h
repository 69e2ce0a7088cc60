/* Numbers and choices in text, the same in every locale. */
#ifndef STARCG_BASE_TEXT_H
#define STARCG_BASE_TEXT_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "starcg.h"

/* The C locale, for strtod_l and uselocale; null only if memory ran out. */
locale_t c_locale(void);

/* Whether the whole text is a decimal number. "inf" and "nan" are numbers. */
bool parse_real(const char *text, double *value);

/* Whether the whole text is a decimal integer that fits. */
bool parse_integer(const char *text, int64_t *value);

/* The index of `word` in a list such as "none|jacobi", or -1. */
int32_t find_choice(const char *choices, const char *word);

/* Adds an item to a comma-separated list in a buffer, as far as it fits. */
void append_item(char *list, size_t size, const char *item);

struct named_number {
    const char *name;
    double value;
};

/* Looks a query up in a table that ends with a null name. The message for an unknown name lists the known ones. */
starcg_status find_number(const struct named_number *table, const char *name, double *value);

#endif
