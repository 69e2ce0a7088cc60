#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/output.h"

struct reading {
    struct archive *archive;
    struct input *outer;
    starcg_status outer_status;
};

static la_ssize_t feed(struct archive *archive, void *data, const void **bytes)
{
    struct reading *const reading = data;
    struct span ahead;
    (void)archive;
    if (reading->outer_status == STARCG_OK)
        reading->outer_status = input_peek(reading->outer, 1, &ahead);
    if (reading->outer_status != STARCG_OK)
        return ARCHIVE_FATAL;
    input_skip(reading->outer, span_length(ahead));
    *bytes = ahead.at;
    return span_length(ahead);
}

static starcg_status failure(const struct reading *reading)
{
    const char *const reason = archive_error_string(reading->archive);
    if (reading->outer_status != STARCG_OK)
        return reading->outer_status;
    return FAIL(STARCG_INVALID, "%s: cannot unpack it; it may be damaged or cut short (%s)", reading->outer->name,
                reason != NULL ? reason : "it ends early");
}

static starcg_status pull_member(void *source, char *to, int64_t room, int64_t *got)
{
    const struct reading *const reading = source;
    *got = archive_read_data(reading->archive, to, (size_t)room);
    return *got >= 0 ? STARCG_OK : failure(reading);
}

struct visit {
    member_function *function;
    const char *path;
    void *context;
};

static starcg_status visit_member(struct input *member, void *context)
{
    const struct visit *const visit = context;
    TRY(visit->function(member, visit->path, visit->context));
    return input_finish(member);
}

static starcg_status visit_members(struct reading *reading, bool named, struct visit visit)
{
    struct archive_entry *entry = NULL;
    char name[PATH_MAX];
    if (archive_read_open(reading->archive, reading, NULL, feed, NULL) != ARCHIVE_OK)
        return failure(reading);
    for (int code; (code = archive_read_next_header(reading->archive, &entry)) != ARCHIVE_EOF;) {
        if (code != ARCHIVE_OK && code != ARCHIVE_WARN) /* a warning is about a name that the locale lacks */
            return failure(reading);
        if (archive_entry_filetype(entry) != AE_IFREG)
            continue;
        visit.path = archive_entry_pathname(entry) != NULL ? archive_entry_pathname(entry) : "?";
        snprintf(name, sizeof name, named ? "%s(%s)" : "%s", reading->outer->name, visit.path);
        TRY(with_input((struct input){.name = name,
                                      .path = named ? NULL : reading->outer->path,
                                      .pull = pull_member,
                                      .source = reading,
                                      .outer = reading->outer},
                       visit_member, &visit));
    }
    return input_finish(reading->outer);
}

static starcg_status read_archive(struct input *input, bool has_members, struct visit visit)
{
    struct reading reading = {archive_read_new(), input, STARCG_OK};
    if (reading.archive == NULL)
        return FAIL(STARCG_NO_MEMORY, "out of memory while reading %s", input->name);
    if (has_members) {
        archive_read_support_format_tar(reading.archive);
        archive_read_support_format_zip_streamable(reading.archive);
    } else {
        archive_read_support_format_raw(reading.archive);
        archive_read_support_filter_bzip2(reading.archive);
        archive_read_support_filter_xz(reading.archive);
        archive_read_support_filter_zstd(reading.archive);
    }
    const starcg_status status = visit_members(&reading, has_members, visit);
    archive_read_free(reading.archive);
    return status;
}

starcg_status each_member(struct input *input, member_function *function, void *context)
{
    return read_archive(input, true, (struct visit){function, NULL, context});
}

struct unpacking {
    input_function *function;
    void *context;
};

static starcg_status visit_unpacked(struct input *member, const char *path, void *context)
{
    const struct unpacking *const unpacking = context;
    (void)path;
    return unpacking->function(member, unpacking->context);
}

starcg_status with_unpacked(struct input *input, input_function *function, void *context)
{
    return read_archive(input, false, (struct visit){visit_unpacked, NULL, &(struct unpacking){function, context}});
}

static la_ssize_t drain(struct archive *archive, void *file, const void *bytes, size_t count)
{
    (void)archive;
    return fwrite(bytes, 1, count, file) == count ? (la_ssize_t)count : -1;
}

static bool add_member(struct archive *archive, const struct zip_member *member)
{
    struct archive_entry *const entry = archive_entry_new();
    if (entry == NULL)
        return false;
    archive_entry_set_pathname(entry, member->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, span_length(member->pieces[0]) + span_length(member->pieces[1]));
    bool good = archive_write_header(archive, entry) == ARCHIVE_OK;
    for (int32_t i = 0; i < 2; i++)
        for (struct span left = member->pieces[i]; good && left.at < left.end;) {
            const la_ssize_t written = archive_write_data(archive, left.at, (size_t)min64(span_length(left), 1 << 24));
            good = written > 0;
            left.at += good ? written : 0;
        }
    archive_entry_free(entry);
    return good;
}

struct zip {
    const struct zip_member *members;
    int32_t count;
};

static int write_members(FILE *file, const void *content)
{
    const struct zip *const zip = content;
    struct archive *const archive = archive_write_new();
    bool good = archive != NULL && archive_write_set_format_zip(archive) == ARCHIVE_OK &&
                archive_write_zip_set_compression_store(archive) == ARCHIVE_OK &&
                archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                archive_write_open(archive, file, NULL, drain, NULL) == ARCHIVE_OK;
    for (int32_t i = 0; good && i < zip->count; i++)
        good = add_member(archive, &zip->members[i]);
    good = good && archive_write_close(archive) == ARCHIVE_OK;
    archive_write_free(archive);
    return good ? 0 : ENOMEM;
}

starcg_status write_zip(const char *path, const struct zip_member *members, int32_t count)
{
    return write_output(path, write_members, &(struct zip){members, count});
}
