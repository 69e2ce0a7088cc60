/* Prepares a .mat file for matio, which needs it whole and on a disk. */
#include "io/formats/mat.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

bool is_mat(struct span head)
{
    return STARTS_WITH(head, "MATLAB 5.0 MAT-file") || STARTS_WITH(head, "MATLAB 7.3 MAT-file") ||
           span_has_at(head, MAT_VERSION_AT, "\0\1IM", 4) || span_has_at(head, MAT_VERSION_AT, "\0\2IM", 4) ||
           span_has_at(head, MAT_VERSION_AT, "\1\0MI", 4);
}

struct reading {
    const struct input *original;
    struct request request;
    struct contents *contents;
};

static starcg_status read_file(struct input *input, void *context)
{
    const struct reading *const reading = context;
    if (input != reading->original) {
        input->name = reading->original->name;
        input->outer = reading->original; /* whose size the limit on unpacking goes by */
    }
    TRY(check_mat_elements(input));
    return read_with_matio(input, input->path, reading->request, reading->contents);
}

static starcg_status refuse_copy(const struct input *input, const char *folder)
{
    return FAIL(STARCG_IO_ERROR, "%s: cannot copy it to %s (TMPDIR): %s", input->name, folder, strerror(errno));
}

static starcg_status copy_input(struct input *input, int descriptor, const char *folder)
{
    for (struct span ahead;;) {
        TRY(input_peek(input, 1, &ahead));
        if (ahead.at == ahead.end)
            return STARCG_OK;
        const ssize_t written = write(descriptor, ahead.at, (size_t)span_length(ahead));
        if (written < 0 && errno != EINTR)
            return refuse_copy(input, folder);
        input_skip(input, max64(written, 0));
    }
}

starcg_status read_mat(struct input *input, struct request request, struct contents *contents)
{
    struct reading reading = {input, request, contents};
    const char *const chosen = getenv("TMPDIR"), *const folder = chosen != NULL && *chosen != '\0' ? chosen : "/tmp";
    char path[PATH_MAX];
    if (input->outer == NULL && input->path != NULL && input->size > 0 && input->begin == 0)
        return read_file(input, &reading);
    snprintf(path, sizeof path, "%s/starcg-XXXXXX", folder);
    const int descriptor = mkstemp(path);
    if (descriptor < 0)
        return refuse_copy(input, folder);
    starcg_status status = copy_input(input, descriptor, folder);
    if (close(descriptor) != 0 && status == STARCG_OK)
        status = refuse_copy(input, folder);
    if (status == STARCG_OK)
        status = with_file(path, read_file, &reading);
    unlink(path);
    return status;
}
