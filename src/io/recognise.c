#include "io/recognise.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "io/archive.h"
#include "io/decode.h"

enum { MAX_NESTING = 5, TAR_SIGNATURE_AT = 257 };

struct reading {
    struct request request;
    struct contents *contents;
};

/* Recognises unsupported formats that users often try, so that the message can name them. */
static const char *foreign_kind(struct span head)
{
    return STARTS_WITH(head, "Octave-1-")                 ? "Octave's binary format; save it with -v7 or -text"
           : STARTS_WITH(head, "\211HDF")                 ? "an HDF5 file"
           : STARTS_WITH(head, "\320\317\021\340")        ? "an Excel workbook"
           : STARTS_WITH(head, "version https://git-lfs") ? "a Git LFS pointer"
           : STARTS_WITH(head, "<!DOCTYPE") || STARTS_WITH(head, "<html") ? "a web page"
                                                                          : NULL;
}

static bool is_bundle(struct span head)
{
    return STARTS_WITH(head, "PK\3\4") || (span_has_at(head, TAR_SIGNATURE_AT, "ustar", 5) && memchr(head.at, 0, 256));
}

/* In the order in which they are tried. */
static const struct format {
    signature_test *has_signature;
    shape_test *has_shape;
    format_reader *read;
} formats[] = {
    {is_bundle, NULL, read_bundle},
    {is_mat, NULL, read_mat},
    {is_npy, NULL, read_npy},
    {is_petsc, NULL, read_petsc},
    {is_amgx_binary, NULL, read_amgx_binary},
    {is_matrix_market, NULL, read_matrix_market},
    {is_harwell_boeing, NULL, read_harwell_boeing},
    {is_octave, NULL, read_octave},
    {is_petsc_text, NULL, read_petsc_text},
    {is_freefem, NULL, read_freefem},
    {is_mfem_rows, NULL, read_mfem_rows},
    {is_mfem_triplets, NULL, read_mfem_triplets},
    {NULL, is_abaqus_loads, read_abaqus_loads},
    {NULL, is_abaqus, read_abaqus},
    {NULL, is_hypre, read_hypre},
    {NULL, is_dealii, read_dealii},
};

format_reader *reader_of(const struct input *input, struct span head, struct request request)
{
    for (const struct format *format = formats; format < formats + sizeof formats / sizeof *formats; format++)
        if (format->has_signature != NULL ? format->has_signature(head) : format->has_shape(input, head, request))
            return format->read;
    return read_plain;
}

struct decoding {
    input_function *function;
    void *context;
};

static starcg_status decode(struct input *input, void *context)
{
    const struct decoding *const decoding = context;
    struct span head;
    int32_t depth = 0;
    for (const struct input *outer = input->outer; outer != NULL; outer = outer->outer)
        if (++depth > MAX_NESTING)
            return FAIL(STARCG_INVALID, "%s: it is packed more than %d times over", input->name, MAX_NESTING);
    TRY(input_peek(input, HEAD_BYTES, &head));
    if (STARTS_WITH(head, "\x1F\x8B"))
        return with_gunzipped(input, decode, context);
    if ((STARTS_WITH(head, "BZh") && span_has_at(head, 4, "1AY&SY", 6)) || STARTS_WITH(head, "\3757zXZ") ||
        STARTS_WITH(head, "\x28\xB5\x2F\xFD") || STARTS_WITH(head, "\x50\x2A\x4D\x18"))
        return with_unpacked(input, decode, context);
    if (STARTS_WITH(head, "\xFF\xFE") || STARTS_WITH(head, "\xFE\xFF"))
        return with_utf8(input, "UTF-16", decode, context);
    if (STARTS_WITH(head, "\xEF\xBB\xBF"))
        input_skip(input, 3);
    TRY(decoding->function(input, decoding->context));
    return input_finish(input);
}

starcg_status with_decoded(struct input *input, input_function *function, void *context)
{
    return decode(input, &(struct decoding){function, context});
}

static starcg_status read_decoded(struct input *input, void *context)
{
    const struct reading *const reading = context;
    struct span head;
    TRY(peek_head(input, &head));
    if (foreign_kind(head) != NULL)
        return FAIL(STARCG_INVALID, "%s: expected a format that starcg reads, such as Matrix Market or CSV, found %s",
                    input->name, foreign_kind(head));
    return reader_of(input, head, reading->request)(input, reading->request, reading->contents);
}

starcg_status read_contents(struct input *input, struct request request, struct contents *contents)
{
    return with_decoded(input, read_decoded, &(struct reading){request, contents});
}

static starcg_status read_file(struct input *input, void *context)
{
    return with_decoded(input, read_decoded, context);
}

starcg_status read_path(const char *path, struct request request, struct contents *contents)
{
    char first[PATH_MAX]; /* of the files that hypre writes when it is given this name */
    const bool is_stem = snprintf(first, sizeof first, "%s.00000", path) < PATH_MAX && strcmp(path, "-") != 0 &&
                         access(path, F_OK) != 0 && file_stamp(first) != 0;
    return with_file(is_stem ? first : path, read_file, &(struct reading){request, contents});
}
