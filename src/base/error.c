#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = 2048 };

static _Thread_local char message[MESSAGE_SIZE];

void set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

void prefix_error(const char *prefix)
{
    char old[MESSAGE_SIZE];
    memcpy(old, message, sizeof old);
    set_error("%s: %s", prefix, old);
}

const char *starcg_last_error(void)
{
    return message;
}
