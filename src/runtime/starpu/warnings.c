#include "runtime/starpu/warnings.h"

#include <stdio.h>
#include <string.h>

#include "base/overlay.h"
#include "runtime/starpu/environment.h"

#ifdef __GLIBC__ /* where stderr is a variable */

/* Another thread may have taken a copy of `stderr`, so the filter is never closed. */
static FILE *filter, *hosts;

/* A message may come in several pieces, all from one thread. */
static ssize_t pass_on(void *unused, const char *text, size_t length)
{
    static const char prefix[] = "[starpu]", word[] = "Warning";
    static _Thread_local bool within_warning;
    (void)unused;
    if (length == 0 || (!within_warning && (length <= strlen(prefix) || memcmp(text, prefix, strlen(prefix)) != 0 ||
                                            memmem(text, length, word, strlen(word)) == NULL)))
        return (ssize_t)fwrite(text, 1, length, hosts);
    within_warning = text[length - 1] != '\n';
    return (ssize_t)length;
}

/* The filter shares the descriptor and the lock of the host's stream, for threads that call fileno or flockfile. */
static void install_filter(void)
{
    if (filter == NULL && (filter = fopencookie(NULL, "w", (cookie_io_functions_t){.write = pass_on})) != NULL)
        setvbuf(filter, NULL, _IONBF, 0);
    if (filter == NULL || stderr == filter)
        return;
    hosts = stderr;
    filter->_fileno = hosts->_fileno;
    filter->_lock = hosts->_lock;
    __atomic_store_n(&stderr, filter, __ATOMIC_RELEASE);
}

void warnings_unhide(void)
{
    if (filter != NULL && stderr == filter)
        stderr = hosts;
}

#else

static void install_filter(void)
{
}

void warnings_unhide(void)
{
}

#endif

void warnings_hide(void)
{
    if (environment_count("STARPU_SILENT", 1) == 0)
        return;
    overlay_default("STARPU_SILENT", "1");
    overlay_default("HWLOC_HIDE_ERRORS", "2");
    install_filter();
}
