/* The names that an output takes in the file system. The command needs them too, to compare outputs and to clean up
 * after a signal. */
#ifndef STARCG_BASE_OUTPUT_PATHS_H
#define STARCG_BASE_OUTPUT_PATHS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Whether the path is "-", which means standard input or output. */
static inline bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* The length of the path's folder, with its last slash. */
static inline int folder_length(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash != NULL ? (int)(slash + 1 - path) : 0;
}

/* The path with symbolic links followed, also to a file that does not exist yet. False if it is too long. */
static inline bool output_target(const char *path, char target[PATH_MAX])
{
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    if (realpath(path, target) != NULL)
        return true;
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return false;
    for (int32_t hops = 0; hops < MAX_LINKS && access(target, F_OK) != 0; hops++) {
        const ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0)
            break;
        const int kept = *link == '/' ? 0 : folder_length(target);
        if (kept + length >= PATH_MAX)
            return false;
        memcpy(target + kept, link, (size_t)length);
        target[kept + length] = '\0';
    }
    return true;
}

/* The name of this process's temporary file beside `target`. Each attempt gives another. False if it is too long. */
static inline bool temporary_name(const char *target, int32_t attempt, char name[PATH_MAX])
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, "./")] = '\0';
    return snprintf(name, PATH_MAX, "%.*s.starcg-%s-%d-%d.tmp", folder_length(target), target, host, (int)getpid(),
                    attempt) < PATH_MAX;
}

#endif
