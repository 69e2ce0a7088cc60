#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/output_paths.h"
#include "base/text.h"

/* Where the file system has O_TMPFILE, the new file has no name until it is whole, so not even SIGKILL leaves it
 * behind. Elsewhere it is written under a temporary name. */
struct output {
    int descriptor;
    enum { DIRECT, UNNAMED, TEMPORARY } kind;
    char target[PATH_MAX];    /* the path, with links followed */
    char temporary[PATH_MAX]; /* for the kind TEMPORARY */
};

enum { HANDLE_SIZE = 32 };

static const char *title_of(const char *path)
{
    return is_standard_stream(path) ? "standard output" : path;
}

static starcg_status refuse(const char *path, int error)
{
    const bool machine = error == ENOSPC || error == EDQUOT || error == EIO || error == EFBIG || error == EPIPE;
    return FAIL(machine ? STARCG_IO_ERROR : STARCG_INVALID, "cannot write %s: %s", title_of(path), strerror(error));
}

/* The path by which an unnamed file can be linked. */
static const char *handle_of(int descriptor, char handle[HANDLE_SIZE])
{
    snprintf(handle, HANDLE_SIZE, "/proc/self/fd/%d", descriptor);
    return handle;
}

static bool open_unnamed(struct output *output)
{
    char folder[PATH_MAX + 1], handle[HANDLE_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(output->target), output->target);
    const int descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor >= 0 && access(handle_of(descriptor, handle), F_OK) == 0) {
        output->descriptor = descriptor;
        output->kind = UNNAMED;
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    return output->kind == UNNAMED;
}

/* These return 0 or an errno value. */

/* Gives an unnamed file this name, or else makes a file of it. */
static int take_name(struct output *output, const char *name)
{
    char handle[HANDLE_SIZE];
    if (output->kind == UNNAMED)
        return linkat(AT_FDCWD, handle_of(output->descriptor, handle), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0
                                                                                                               : errno;
    output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return output->descriptor >= 0 ? 0 : errno;
}

static int take_temporary_name(struct output *output)
{
    int error = EEXIST;
    for (int32_t attempt = 0; error == EEXIST; attempt++)
        error = temporary_name(output->target, attempt, output->temporary) ? take_name(output, output->temporary)
                                                                           : ENAMETOOLONG;
    output->kind = error == 0 ? TEMPORARY : output->kind;
    return error;
}

static int open_temporary(const char *path, const struct stat *old, struct output *output)
{
    const int error = !output_target(path, output->target) ? ENAMETOOLONG
                      : open_unnamed(output)               ? 0
                                                           : take_temporary_name(output);
    if (error == 0 && old != NULL)
        fchmod(output->descriptor, old->st_mode & 0777);
    return error;
}

/* Puts the finished file in its place. A link cannot replace a file, so an old one takes a rename. */
static int publish(struct output *output)
{
    int error = output->kind == UNNAMED ? take_name(output, output->target) : 0;
    if (error == EEXIST)
        error = take_temporary_name(output);
    if (error == 0 && output->kind == TEMPORARY && rename(output->temporary, output->target) != 0)
        error = errno;
    return error;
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
    output->kind = DIRECT;
    if (is_standard_stream(path))
        return (output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0 ? 0 : errno;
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
    if (error == 0 && output->kind != DIRECT && fsync(output->descriptor) != 0 && errno != EINVAL)
        error = errno;
    return error;
}

/* A closed pipe and a file size limit raise signals that would end the host program. While this thread blocks them,
 * they are errors of the write instead. */
static int write_without_signals(const struct output *output, bool gzip, writer_function *writer, const void *content)
{
    static const int numbers[] = {SIGPIPE, SIGXFSZ};
    sigset_t callers, held;
    pthread_sigmask(SIG_BLOCK, NULL, &callers);
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!sigismember(&callers, numbers[i]))
            sigaddset(&held, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    if (output->kind == DIRECT)
        fflush(stdout); /* it may be the same stream */
    const int error = write_stream(output, gzip, writer, content);
    while (sigtimedwait(&held, NULL, &(struct timespec){0, 0}) > 0)
        continue;
    pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    return error;
}

starcg_status write_output(const char *path, writer_function *writer, const void *content)
{
    struct output output;
    int error = open_output(path, false, &output);
    if (error != 0)
        return refuse(path, error);
    error = write_without_signals(&output, asks_for_gzip(path), writer, content);
    if (error == 0)
        error = publish(&output);
    if (error != 0 && output.kind == TEMPORARY)
        unlink(output.temporary);
    close(output.descriptor); /* closing the stream and fsync have reported any error */
    return error == 0 ? STARCG_OK : FAIL(STARCG_IO_ERROR, "cannot write %s: %s", title_of(path), strerror(error));
}

starcg_status starcg_check_output(const char *path)
{
    REQUIRE(path);
    struct output output;
    const int error = open_output(path, true, &output);
    if (output.descriptor >= 0)
        close(output.descriptor);
    if (output.kind == TEMPORARY)
        unlink(output.temporary);
    return error == 0 ? STARCG_OK : refuse(path, error);
}
