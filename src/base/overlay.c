#include "base/overlay.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { MAX_VARIABLES = 12, VARIABLE_SIZE = PATH_MAX + 64 };

/* The overlay's entries, which getenv finds first, and then the host's. Another thread may still be reading a copy
 * after its time, so it is reused but never freed. */
struct copy {
    struct copy *older;
    int64_t capacity; /* 0 once it has become the host's */
    char *entries[];
};

static struct {
    pthread_mutex_t lock;
    struct copy *copy;
    char **hosts, **lent; /* the two values of environ; the second is NULL between overlays */
    int64_t host_count;
    int32_t count;
    char variables[MAX_VARIABLES][VARIABLE_SIZE];
} overlay = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool make_room(int64_t count)
{
    if (overlay.copy != NULL && overlay.copy->capacity >= count)
        return true;
    struct copy *const copy = allocate_zeroed(1, sizeof *copy + 2 * (size_t)count * sizeof *copy->entries);
    if (copy == NULL)
        return false;
    copy->older = overlay.copy;
    copy->capacity = 2 * count;
    overlay.copy = copy;
    return true;
}

starcg_status overlay_begin(void)
{
    int64_t count = 0;
    pthread_mutex_lock(&overlay.lock);
    char **const hosts = environ;
    while (hosts != NULL && hosts[count] != NULL)
        count++;
    if (!make_room(MAX_VARIABLES + count + 1)) {
        pthread_mutex_unlock(&overlay.lock);
        return STARCG_NO_MEMORY;
    }
    char **const lent = overlay.copy->entries + MAX_VARIABLES;
    for (int64_t i = 0; i < count; i++)
        lent[i] = hosts[i];
    lent[count] = NULL;
    overlay.hosts = hosts;
    overlay.host_count = count;
    overlay.count = 0;
    overlay.lent = lent;
    __atomic_store_n(&environ, lent, __ATOMIC_RELEASE);
    return STARCG_OK;
}

void overlay_set(const char *name, const char *value)
{
    if (overlay.count == MAX_VARIABLES)
        return;
    char *const variable = overlay.variables[overlay.count];
    if (snprintf(variable, VARIABLE_SIZE, "%s=%s", name, value) >= VARIABLE_SIZE)
        return;
    overlay.count++;
    if (environ != overlay.lent) { /* a setenv has replaced the copy */
        putenv(variable);
        return;
    }
    *--overlay.lent = variable;
    __atomic_store_n(&environ, overlay.lent, __ATOMIC_RELEASE);
}

void overlay_default(const char *name, const char *value)
{
    const char *const given = getenv(name);
    if (given == NULL || *given == '\0')
        overlay_set(name, value);
}

static bool is_overlaid(const char *entry)
{
    return (uintptr_t)entry - (uintptr_t)overlay.variables < sizeof overlay.variables;
}

/* Whether nobody else has changed the environment. */
static bool is_untouched(void)
{
    bool same = environ == overlay.lent;
    for (int64_t i = 0; same && i < overlay.count + overlay.host_count; i++)
        same = i < overlay.count ? is_overlaid(environ[i]) : environ[i] == overlay.hosts[i - overlay.count];
    return same;
}

static void remove_variables(void)
{
    if (is_untouched()) {
        __atomic_store_n(&environ, overlay.hosts, __ATOMIC_RELEASE);
    } else if (environ != NULL) {
        char **kept = environ;
        for (char **entry = environ; *entry != NULL; entry++)
            if (!is_overlaid(*entry))
                *kept++ = *entry;
        *kept = NULL;
        overlay.copy->capacity = environ == overlay.lent ? 0 : overlay.copy->capacity;
    }
    overlay.lent = NULL;
}

void overlay_end(void)
{
    remove_variables();
    pthread_mutex_unlock(&overlay.lock);
}

static void end_in_child(void)
{
    if (overlay.lent != NULL)
        remove_variables();
    pthread_mutex_init(&overlay.lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, end_in_child);
}
