#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"

enum { LEAST_PULL = 1 << 16, MOST_PULL = 1 << 24 };

/* The guard against decompression bombs: a file may unpack to FREE_BYTES, plus BYTES_PER_BYTE times its own size. */
#ifndef FREE_BYTES
#define FREE_BYTES (1 << 28)
#endif
enum { BYTES_PER_BYTE = 500 };

starcg_status with_input(struct input input, input_function *function, void *context)
{
    const starcg_status status = function(&input, context);
    free(input.buffer);
    return status;
}

struct file {
    const char *name;
    int descriptor;
};

static starcg_status pull_file(void *source, char *to, int64_t room, int64_t *got)
{
    const struct file *const file = source;
    do
        *got = read(file->descriptor, to, (size_t)room);
    while (*got < 0 && errno == EINTR);
    if (*got >= 0)
        return STARCG_OK;
    return FAIL(errno == EIO ? STARCG_IO_ERROR : STARCG_INVALID, "%s: %s", file->name, strerror(errno));
}

const char *file_title(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

starcg_status with_file(const char *path, input_function *function, void *context)
{
    struct file file = {file_title(path),
                        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat about;
    if (file.descriptor < 0)
        return FAIL(STARCG_INVALID, "%s: %s", file.name, strerror(errno));
    const int64_t size = fstat(file.descriptor, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
    const starcg_status status = with_input((struct input){.name = file.name,
                                                           .path = strcmp(path, "-") != 0 ? path : NULL,
                                                           .pull = pull_file,
                                                           .source = &file,
                                                           .size = size},
                                            function, context);
    close(file.descriptor);
    return status;
}

struct mapping {
    input_function *function;
    void *context;
};

static starcg_status map_input(struct input *input, void *context)
{
    const struct mapping *const mapping = context;
    const size_t size = (size_t)input->size;
    char *const bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, ((const struct file *)input->source)->descriptor, 0);
    if (bytes == MAP_FAILED)
        return FAIL(STARCG_IO_ERROR, "%s: %s", input->name, strerror(errno));
    const starcg_status status = mapping->function(
        &(struct input){.name = input->name, .size = input->size, .buffer = bytes, .end = input->size, .drained = true},
        mapping->context);
    munmap(bytes, size);
    return status;
}

starcg_status with_mapped_file(const char *path, input_function *function, void *context)
{
    return with_file(path, map_input, &(struct mapping){function, context});
}

int64_t file_stamp(const char *path)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return 0;
    return (int64_t)((uint64_t)about.st_mtim.tv_sec << 31 | (uint64_t)about.st_mtim.tv_nsec << 1 | 1);
}

starcg_status check_unpacked(const struct input *input, int64_t bytes)
{
    const struct input *file = input;
    while (file->outer != NULL)
        file = file->outer;
    if ((bytes - FREE_BYTES) / BYTES_PER_BYTE <= max64(file->size, file->pulled))
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s: it unpacks to more than %d MiB plus %d times its size; if that is right, unpack it first",
                input->name, FREE_BYTES >> 20, BYTES_PER_BYTE);
}

static starcg_status pull(struct input *input, char *to, int64_t room, int64_t *got)
{
    TRY(input->pull(input->source, to, min64(room, MOST_PULL), got));
    input->drained = *got == 0;
    input->pulled += *got;
    return check_unpacked(input, input->pulled);
}

starcg_status input_peek(struct input *input, int64_t wanted, struct span *ahead)
{
    while (input->end - input->begin < wanted && !input->drained) {
        int64_t got = 0;
        if (input->begin > 0)
            memmove(input->buffer, input->buffer + input->begin, (size_t)(input->end - input->begin));
        input->end -= input->begin;
        input->begin = 0;
        const int64_t room = LEAST_PULL + max64(0, min64(wanted - input->end, input->size - input->pulled));
        if (input->end == input->capacity && !reserve(&input->buffer, &input->capacity, input->end + room, 1))
            return STARCG_NO_MEMORY;
        TRY(pull(input, input->buffer + input->end, input->capacity - input->end, &got));
        input->end += got;
    }
    const char *const buffer = input->buffer != NULL ? input->buffer : "";
    *ahead = (struct span){buffer + input->begin, buffer + input->end};
    return STARCG_OK;
}

starcg_status input_read(struct input *input, char *to, int64_t room, int64_t *got)
{
    *got = min64(room, input->end - input->begin);
    if (*got > 0)
        memcpy(to, input->buffer + input->begin, (size_t)*got);
    input->begin += *got;
    for (int64_t more = 0; *got < room && !input->drained; *got += more)
        TRY(pull(input, to + *got, room - *got, &more));
    return STARCG_OK;
}

starcg_status input_unread(struct input *input, struct span bytes)
{
    const int64_t count = span_length(bytes);
    if (input->begin == input->end) {
        if (!reserve(&input->buffer, &input->capacity, count, 1))
            return STARCG_NO_MEMORY;
        input->begin = input->end = count;
    }
    input->begin -= count;
    if (count > 0)
        memcpy(input->buffer + input->begin, bytes.at, (size_t)count);
    return STARCG_OK;
}

char *input_take_buffer(struct input *input)
{
    char *const buffer = input->buffer;
    input->buffer = NULL;
    input->capacity = input->begin = input->end = 0;
    return buffer;
}

starcg_status input_finish(struct input *input)
{
    struct span ahead;
    do {
        TRY(input_peek(input, 1, &ahead));
        input_skip(input, span_length(ahead));
    } while (span_length(ahead) > 0);
    return STARCG_OK;
}
