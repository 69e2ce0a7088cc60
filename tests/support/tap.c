#include "tests/support/tap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "starcg.h"

static int count;
static uint64_t state;

static void finish_line(const char *format, va_list arguments)
{
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

void tap_result(bool passed, const char *format, ...)
{
    va_list arguments;
    printf("%sok %d - ", passed ? "" : "not ", ++count);
    va_start(arguments, format);
    finish_line(format, arguments);
    va_end(arguments);
}

void tap_skip(const char *what, const char *why)
{
    tap_result(true, "%s # SKIP %s", what, why);
}

bool tap_skip_if_emulated(const char *what, const char *why)
{
    const bool emulated = getenv("QEMU_LD_PREFIX") != NULL;
    if (emulated)
        tap_result(true, "%s # SKIP the processor is emulated, and %s", what, why);
    return emulated;
}

void tap_note(const char *format, ...)
{
    va_list arguments;
    printf("# ");
    va_start(arguments, format);
    finish_line(format, arguments);
    va_end(arguments);
}

int tap_done(void)
{
    printf("1..%d\n", count);
    return 0;
}

void tap_must(bool succeeded, const char *what)
{
    if (succeeded)
        return;
    printf("Bail out! %s: %s\n", what, starcg_last_error());
    exit(1);
}

bool refused(int status, const char *words)
{
    tap_note("%s", starcg_last_error());
    return status == STARCG_INVALID && strstr(starcg_last_error(), words) != NULL;
}

void random_seed(uint64_t seed)
{
    state = seed;
}

static uint64_t next_bits(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed = (state ^ state >> 32) * 0xD6E8FEB86659FD93U;
    return mixed ^ mixed >> 32;
}

int64_t random_below(int64_t limit)
{
    return (int64_t)(next_bits() % (uint64_t)limit);
}

double random_real(void)
{
    return ((double)(next_bits() >> 11) + 0.5) * 0x1p-52 - 1;
}
