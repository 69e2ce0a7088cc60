#include "io/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

starcg_status lines_open(const char *path, struct lines *lines)
{
    const bool piped = strcmp(path, "-") == 0;
    *lines = (struct lines){.name = piped ? "standard input" : path, .buffer = allocate(MAX_LINE + 1, 1)};
    if (lines->buffer == NULL)
        return STARCG_NO_MEMORY;
    const int descriptor = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(STARCG_INVALID, "%s: %s", lines->name, strerror(errno));
    lines->file = gzdopen(descriptor, "rb");
    if (lines->file == NULL) {
        close(descriptor);
        return FAIL(STARCG_NO_MEMORY, "out of memory while opening %s", lines->name);
    }
    return STARCG_OK;
}

static starcg_status refill(struct lines *lines)
{
    memmove(lines->buffer, lines->buffer + lines->begin, (size_t)(lines->end - lines->begin));
    lines->end -= lines->begin;
    lines->begin = 0;
    if (lines->end == MAX_LINE)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected a line of less than %d bytes, found a longer one",
                    lines->name, lines->number + 1, MAX_LINE);
    const int got = gzread(lines->file, lines->buffer + lines->end, (unsigned)(MAX_LINE - lines->end));
    int code = Z_OK;
    gzerror(lines->file, &code);
    if (code == Z_ERRNO)
        return FAIL(errno == EIO ? STARCG_IO_ERROR : STARCG_INVALID, "%s: %s", lines->name, strerror(errno));
    if (code == Z_MEM_ERROR)
        return FAIL(STARCG_NO_MEMORY, "out of memory while reading %s", lines->name);
    if (code != Z_OK)
        return FAIL(STARCG_INVALID, "%s: the gzip data are %s", lines->name,
                    code == Z_BUF_ERROR ? "cut short" : "damaged");
    lines->end += got;
    lines->drained = got == 0;
    return STARCG_OK;
}

/* Gives the next line, ended by LF, CR LF or CR, as a string; NULL at the end of the file. */
static starcg_status take_line(struct lines *lines, char **line)
{
    for (int64_t length = 0;;) {
        char *const start = lines->buffer + lines->begin;
        const int64_t available = lines->end - lines->begin;
        if (lines->after_return && available > 0) {
            lines->after_return = false;
            lines->begin += *start == '\n';
            continue;
        }
        while (length < available && start[length] != '\n' && start[length] != '\r' && start[length] != '\0')
            length++;
        if (length < available && start[length] == '\0')
            return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected text, found a zero byte (a binary or UTF-16 file?)",
                        lines->name, lines->number + 1);
        if (length < available || lines->drained) {
            lines->after_return = length < available && start[length] == '\r';
            lines->begin += length + (length < available);
            lines->number += available > 0;
            start[length] = '\0';
            *line = available > 0 ? start : NULL;
            return STARCG_OK;
        }
        TRY(refill(lines));
    }
}

starcg_status lines_next(struct lines *lines)
{
    for (lines->count = 0; lines->count == 0;) {
        char *line = NULL, *rest = NULL;
        TRY(take_line(lines, &line));
        if (line == NULL)
            break;
        if (lines->number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0)
            line += 3;
        for (char *word = strtok_r(line, " \t", &rest); word && lines->count < MAX_WORDS;
             word = strtok_r(NULL, " \t", &rest))
            lines->words[lines->count++] = word;
    }
    for (int32_t i = lines->count; i < MAX_WORDS; i++)
        lines->words[i] = NULL;
    return STARCG_OK;
}

starcg_status lines_expected(const struct lines *lines, const char *what, const char *word)
{
    char shown[48] = "";
    for (size_t i = 0; word != NULL && word[i] != '\0' && i + 1 < sizeof shown; i++)
        shown[i] = (char)(word[i] >= ' ' && word[i] <= '~' ? word[i] : '?');
    if (word != NULL)
        return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %s, found '%s'", lines->name, lines->number, what, shown);
    return FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %s, found the end of the %s", lines->name, lines->number,
                what, lines->count > 0 ? "line" : "file");
}

void lines_close(struct lines *lines)
{
    if (lines->file != NULL)
        gzclose(lines->file);
    free(lines->buffer);
}
