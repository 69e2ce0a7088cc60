/* The containers that libarchive handles. Without it, each function says that it is needed. */
#ifndef STARCG_IO_ARCHIVE_H
#define STARCG_IO_ARCHIVE_H

#include "io/input.h"

/* Calls `function` on what bzip2, xz or zstd packed. */
starcg_status with_unpacked(struct input *input, input_function *function, void *context);

/* `path` is the member's own. What the function leaves unread is skipped. */
typedef starcg_status member_function(struct input *member, const char *path, void *context);

/* Calls `function` on each file of a tar or zip archive. */
starcg_status each_member(struct input *input, member_function *function, void *context);

struct zip_member {
    const char *name;
    struct span pieces[2];
};

/* Stores the members uncompressed. */
starcg_status write_zip(const char *path, const struct zip_member *members, int32_t count);

#endif
