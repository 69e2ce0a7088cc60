#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"

struct output {
    int descriptor;
    char target[PATH_MAX];    /* the path, with links followed */
    char temporary[PATH_MAX]; /* empty when writing directly */
};

static starcg_status refuse(const char *path, int error)
{
    const bool machine = error == ENOSPC || error == EDQUOT || error == EIO || error == EFBIG || error == EPIPE;
    return FAIL(machine ? STARCG_IO_ERROR : STARCG_INVALID, "cannot write %s: %s", path, strerror(error));
}

/* These return 0 or an errno value. */

static int open_temporary(const char *path, const struct stat *old, struct output *output)
{
    if (old == NULL || realpath(path, output->target) == NULL)
        if (snprintf(output->target, sizeof output->target, "%s", path) >= (int)sizeof output->target)
            return ENAMETOOLONG;
    const char *const slash = strrchr(output->target, '/');
    const int folder = slash != NULL ? (int)(slash + 1 - output->target) : 0;
    for (int32_t attempt = 0; output->descriptor < 0; attempt++) {
        if (snprintf(output->temporary, sizeof output->temporary, "%.*s.starcg-%d-%d.tmp", folder, output->target,
                     (int)getpid(), attempt) >= (int)sizeof output->temporary)
            return ENAMETOOLONG;
        output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor < 0 && errno != EEXIST)
            return errno;
    }
    if (old != NULL)
        fchmod(output->descriptor, old->st_mode & 0777);
    return 0;
}

/* The standard stream that is this very file, as with /dev/stdout redirected, or -1. Replacing it would lose text. */
static int standard_stream(const struct stat *file)
{
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino)
            return descriptor;
    return -1;
}

/* With `check_only`, a device or pipe is left unopened, because its reader would take the close for the end of the
 * data. */
static int open_output(const char *path, bool check_only, struct output *output)
{
    struct stat old;
    output->descriptor = -1;
    output->temporary[0] = '\0';
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path != '\0' ? open_temporary(path, NULL, output) : errno;
    if (S_ISDIR(old.st_mode))
        return EISDIR;
    const int stream = standard_stream(&old);
    if (stream < 0 && access(path, W_OK) != 0)
        return errno;
    if (stream < 0 && S_ISREG(old.st_mode))
        return open_temporary(path, &old, output);
    if (!check_only && (output->descriptor = stream >= 0 ? dup(stream) : open(path, O_WRONLY | O_CLOEXEC)) < 0)
        return errno;
    return 0;
}

bool asks_for_gzip(const char *path)
{
    const char *const extension = strrchr(path, '.');
    return extension != NULL && strcasecmp(extension, ".gz") == 0;
}

static ssize_t write_gzip(void *packed, const char *bytes, size_t count)
{
    return (ssize_t)gzfwrite(bytes, 1, count, packed);
}

static int close_gzip(void *packed)
{
    return gzclose(packed) == Z_OK ? 0 : EOF;
}

/* Opens the stream on a duplicate, so that the descriptor stays open after fclose. */
static FILE *open_stream(int descriptor, bool gzip)
{
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    gzFile packed = gzip && copy >= 0 ? gzdopen(copy, "wb") : NULL;
    FILE *const file = packed != NULL
                           ? fopencookie(packed, "w", (cookie_io_functions_t){.write = write_gzip, .close = close_gzip})
                       : gzip ? NULL
                              : fdopen(copy, "w");
    if (file == NULL && packed != NULL)
        gzclose(packed);
    else if (file == NULL && copy >= 0)
        close(copy);
    return file;
}

static int write_stream(const struct output *output, bool gzip, writer_function *writer, const void *content)
{
    FILE *const file = c_locale() != (locale_t)0 ? open_stream(output->descriptor, gzip) : NULL;
    if (file == NULL)
        return errno != 0 ? errno : ENOMEM;
    locale_t callers = uselocale(c_locale());
    errno = 0;
    int error = writer(file, content);
    uselocale(callers);
    const bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        error = errno != 0 ? errno : EIO;
    if (error == 0 && output->temporary[0] != '\0' && fsync(output->descriptor) != 0 && errno != EINVAL)
        error = errno;
    return error;
}

starcg_status write_output(const char *path, writer_function *writer, const void *content)
{
    struct output output;
    int error = open_output(path, false, &output);
    if (error != 0)
        return refuse(path, error);
    error = write_stream(&output, asks_for_gzip(path), writer, content);
    if (close(output.descriptor) != 0 && error == 0)
        error = errno;
    if (output.temporary[0] != '\0') {
        if (error == 0 && rename(output.temporary, output.target) != 0)
            error = errno;
        if (error != 0)
            unlink(output.temporary);
    }
    return error == 0 ? STARCG_OK : FAIL(STARCG_IO_ERROR, "cannot write %s: %s", path, strerror(error));
}

starcg_status starcg_check_output(const char *path)
{
    REQUIRE(path);
    struct output output;
    const int error = open_output(path, true, &output);
    if (output.descriptor >= 0) {
        close(output.descriptor);
        unlink(output.temporary);
    }
    return error == 0 ? STARCG_OK : refuse(path, error);
}
