/* How the command reports failure. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/json.h"
#include "cli/progress.h"

static bool as_json;
static char *kept;
static size_t kept_size;

void keep_errors_in(char *buffer, size_t size)
{
    kept = buffer;
    kept_size = size;
}

void report_errors_as_json(bool json)
{
    as_json = json;
}

enum exit_code complain(enum exit_code code, const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    progress_end();
    if (kept != NULL) {
        snprintf(kept, kept_size, "%s", message);
        return code;
    }
    fprintf(stderr, "%sstarcg:%s %s\n", colour_code(STDERR_FILENO, BAD), colour_code(STDERR_FILENO, PLAIN), message);
    if (as_json) {
        struct json json = json_start();
        json_text(&json, "status", "error");
        json_text(&json, "message", message);
        json_finish(&json);
    }
    return code;
}

enum exit_code check(starcg_status status)
{
    if (status == STARCG_OK)
        return EXIT_SOLVED;
    return complain(status == STARCG_INVALID ? EXIT_BAD_INPUT : EXIT_MACHINE, "%s", starcg_last_error());
}
