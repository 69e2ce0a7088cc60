/* Compressed files and archives, through libarchive. In a build without it, each function fails with a message that
 * says so. */
#ifndef STARCG_IO_ARCHIVE_H
#define STARCG_IO_ARCHIVE_H

#include "io/input.h"

/* Calls `function` on the decompressed content of a bzip2, xz or zstd stream. */
starcg_status with_unpacked(struct input *input, input_function *function, void *context);

/* `path` is the member's path within the archive. Bytes that the function leaves unread are skipped. */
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
