#include "io/recognise.h"

#include "base/error.h"
#include "io/archive.h"
#include "io/decode.h"

enum { MAX_NESTING = 5, TAR_SIGNATURE_AT = 257 };

struct reading {
    struct request request;
    struct contents *contents;
};

static starcg_status read_inner(struct input *input, void *context)
{
    const struct reading *const reading = context;
    return read_contents(input, reading->request, reading->contents);
}

/* Recognises unsupported formats that users often try, so that the message can name them. */
static const char *foreign_kind(struct span head)
{
    return STARTS_WITH(head, "MATLAB 5.0") || STARTS_WITH(head, "MATLAB 7.3") ? "a MATLAB .mat file"
           : STARTS_WITH(head, "\211HDF")                                     ? "an HDF5 file"
           : STARTS_WITH(head, "\320\317\021\340")                            ? "an Excel workbook"
           : STARTS_WITH(head, "version https://git-lfs")                     ? "a Git LFS pointer"
           : STARTS_WITH(head, "<!DOCTYPE") || STARTS_WITH(head, "<html")     ? "a web page"
                                                                              : NULL;
}

static format_reader *reader_of(struct span head)
{
    if (STARTS_WITH(head, "PK\3\4") || (span_has_at(head, TAR_SIGNATURE_AT, "ustar", 5) && memchr(head.at, 0, 256)))
        return read_bundle;
    if (is_npy(head) || is_petsc(head))
        return is_npy(head) ? read_npy : read_petsc;
    return is_matrix_market(head) ? read_matrix_market : is_harwell_boeing(head) ? read_harwell_boeing : read_plain;
}

starcg_status read_contents(struct input *input, struct request request, struct contents *contents)
{
    struct reading reading = {request, contents};
    struct span head;
    int32_t depth = 0;
    for (const struct input *outer = input->outer; outer != NULL; outer = outer->outer)
        if (++depth > MAX_NESTING)
            return FAIL(STARCG_INVALID, "%s: it is packed more than %d times over", input->name, MAX_NESTING);
    TRY(input_peek(input, HEAD_BYTES, &head));
    head.end = head.at + min64(span_length(head), HEAD_BYTES);
    if (STARTS_WITH(head, "\x1F\x8B"))
        return with_gunzipped(input, read_inner, &reading);
    if ((STARTS_WITH(head, "BZh") && span_has_at(head, 4, "1AY&SY", 6)) || STARTS_WITH(head, "\3757zXZ") ||
        STARTS_WITH(head, "\x28\xB5\x2F\xFD") || STARTS_WITH(head, "\x50\x2A\x4D\x18"))
        return with_unpacked(input, read_inner, &reading);
    if (STARTS_WITH(head, "\xFF\xFE") || STARTS_WITH(head, "\xFE\xFF"))
        return with_utf8(input, "UTF-16", read_inner, &reading);
    if (foreign_kind(head) != NULL)
        return FAIL(STARCG_INVALID, "%s: expected a format that starcg reads, such as Matrix Market or CSV, found %s",
                    input->name, foreign_kind(head));
    if (STARTS_WITH(head, "\xEF\xBB\xBF")) {
        input_skip(input, 3);
        head.at += 3;
    }
    TRY(reader_of(head)(input, request, contents));
    return input_finish(input);
}

starcg_status read_path(const char *path, struct request request, struct contents *contents)
{
    return with_file(path, read_inner, &(struct reading){request, contents});
}
