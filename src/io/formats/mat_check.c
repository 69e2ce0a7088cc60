/* Checks the structure of a .mat file of version 5, as MathWorks's "MAT-File Format" describes it. A variable is an
 * element that holds further ones: its flags, its sizes, its name, and then its numbers or its members. */
#include <inttypes.h>

#include "base/error.h"
#include "io/decode.h"
#include "io/formats/binary.h"
#include "io/formats/mat.h"

enum {
    TAG = 8,
    DEEPEST = 64,
    FIRST_NUMERIC = 6,
    LAST_NUMERIC = 15,
    CELL = 1,
    LOGICAL_FLAG = 0x200,
    COMPLEX_FLAG = 0x800
};

struct walk {
    bool big_endian;
    int64_t unpacked;
};

struct tag {
    int64_t type, bytes;
    int64_t padded; /* the bytes up to the next tag */
};

static starcg_status refuse(const struct input *input)
{
    return FAIL(STARCG_INVALID, "%s: expected the variables of a MATLAB file, found it damaged or cut short",
                input->name);
}

static starcg_status peek_words(struct input *input, const struct walk *walk, int64_t count, struct binary *words)
{
    struct span ahead;
    TRY(input_peek(input, 4 * count, &ahead));
    *words = (struct binary){ahead.at, BINARY_UNSIGNED, 4, walk->big_endian};
    return span_length(ahead) >= 4 * count ? STARCG_OK : refuse(input);
}

static starcg_status skip(struct input *input, int64_t count)
{
    for (struct span ahead; count > 0; count -= min64(count, span_length(ahead))) {
        TRY(input_peek(input, 1, &ahead));
        if (ahead.at == ahead.end)
            return refuse(input);
        input_skip(input, min64(count, span_length(ahead)));
    }
    return STARCG_OK;
}

/* An element of up to four bytes may share its tag with them. The element is taken off what is `left`. */
static starcg_status read_tag(struct input *input, const struct walk *walk, int64_t *left, struct tag *tag)
{
    struct binary words;
    TRY(peek_words(input, walk, 2, &words));
    const int64_t first = binary_integer(words, 0), small = first >> 16,
                  bytes = small > 0 ? small : binary_integer(words, 1);
    const int64_t own = small > 0 ? 4 : TAG;
    *tag = (struct tag){first & 0xFFFF, bytes, small > 0 ? 4 : bytes};
    if (small > 4 || own + tag->padded > *left)
        return refuse(input);
    if (small == 0 && tag->type != MI_COMPRESSED)
        tag->padded = min64(divide_up(bytes, TAG) * TAG, *left - own);
    input_skip(input, own);
    *left -= own + tag->padded;
    return STARCG_OK;
}

/* The bytes of one number of this type, or 0. */
static int64_t number_size(int64_t type)
{
    static const int64_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    return type < (int64_t)(sizeof sizes / sizeof *sizes) ? sizes[type] : 0;
}

/* The product of the sizes, which stops growing at what no file can hold. */
static starcg_status count_elements(struct input *input, const struct walk *walk, struct tag tag, int64_t *count)
{
    struct binary words;
    if (tag.bytes > 4 * (int64_t)DEEPEST)
        return refuse(input);
    TRY(peek_words(input, walk, tag.bytes / 4, &words));
    for (int64_t i = 0; i < tag.bytes / 4; i++)
        *count = min64(*count, INT32_MAX) * binary_integer(words, i);
    return STARCG_OK;
}

/* Logical arrays are never read, and Octave gives sparse ones the class of full ones. */
static bool is_numeric(int64_t flags)
{
    return (flags & 0xFF) >= FIRST_NUMERIC && (flags & 0xFF) <= LAST_NUMERIC && (flags & LOGICAL_FLAG) == 0;
}

/* A numeric array must have a number for each of its elements. A cell array must have room for its members. */
static starcg_status check_variable(struct input *input, const struct walk *walk, int64_t left, int32_t depth)
{
    int64_t flags = 0, count = 1, place = 0;
    for (struct tag tag; left >= TAG; place++) {
        struct binary words;
        const int64_t class = flags & 0xFF;
        TRY(read_tag(input, walk, &left, &tag));
        if (place == 0) {
            TRY(peek_words(input, walk, 1, &words));
            flags = binary_integer(words, 0);
        }
        if (place == 1 && class <= LAST_NUMERIC)
            TRY(count_elements(input, walk, tag, &count));
        if ((place > 2 && is_numeric(flags) && (tag.bytes < count || tag.bytes != count * number_size(tag.type))) ||
            (place == 2 && class == CELL && count > left / TAG) || depth > DEEPEST)
            return refuse(input);
        TRY(tag.type == MI_MATRIX ? check_variable(input, walk, tag.padded, depth + 1) : skip(input, tag.padded));
    }
    return is_numeric(flags) && count > 0 && place != (flags & COMPLEX_FLAG ? 5 : 4) ? refuse(input)
                                                                                     : skip(input, left);
}

static starcg_status check_inflated(struct input *input, void *context)
{
    struct walk *const walk = context;
    struct tag tag;
    int64_t left = INT64_MAX;
    TRY(read_tag(input, walk, &left, &tag));
    TRY(check_unpacked(input, walk->unpacked += tag.bytes));
    TRY(tag.type == MI_MATRIX ? check_variable(input, walk, tag.bytes, 0) : refuse(input));
    return input_finish(input);
}

starcg_status check_mat_elements(struct input *input)
{
    struct span ahead;
    TRY(input_peek(input, MAT_HEADER, &ahead));
    struct walk walk = {.big_endian = span_has_at(ahead, MAT_ORDER_AT, "MI", 2)};
    if (span_has_at(ahead, MAT_VERSION_AT, walk.big_endian ? "\2\0" : "\0\2", 2)) /* 7.3, which HDF5 checks */
        return STARCG_OK;
    TRY(skip(input, MAT_HEADER));
    for (int64_t left = input->size - MAT_HEADER; left > 0;) {
        struct tag tag;
        TRY(read_tag(input, &walk, &left, &tag));
        TRY(tag.type == MI_COMPRESSED ? with_inflated(input, tag.bytes, check_inflated, &walk)
            : tag.type == MI_MATRIX   ? check_variable(input, &walk, tag.padded, 0)
                                      : refuse(input));
    }
    return STARCG_OK;
}
