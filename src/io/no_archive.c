/* In place of archive.c, where libarchive is absent. */
#include "base/error.h"
#include "io/archive.h"

static starcg_status refuse(const char *name, const char *kind)
{
    return FAIL(STARCG_INVALID, "%s: %s need libarchive, and this starcg was built without it", name, kind);
}

starcg_status with_unpacked(struct input *input, input_function *function, void *context)
{
    (void)function, (void)context;
    return refuse(input->name, "bzip2, xz and zstd files");
}

starcg_status each_member(struct input *input, member_function *function, void *context)
{
    (void)function, (void)context;
    return refuse(input->name, "tar, zip and .npz files");
}

starcg_status write_zip(const char *path, const struct zip_member *members, int32_t count)
{
    (void)members, (void)count;
    return refuse(path, ".npz files");
}
