#include "io/decode.h"

#include <errno.h>
#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "base/integers.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, LONGEST_CHARACTER = 4 };

struct gzip {
    struct input *outer;
    z_stream stream;
    bool between_members;
    bool is_zlib;
    int64_t left; /* of the outer input's bytes that belong to the stream */
};

static starcg_status pull_gzip(void *source, char *to, int64_t room, int64_t *got)
{
    struct gzip *const gzip = source;
    z_stream *const stream = &gzip->stream;
    for (*got = 0; *got == 0; *got = room - stream->avail_out) {
        struct span ahead;
        TRY(input_peek(gzip->outer, 1, &ahead));
        ahead.end = ahead.at + min64(span_length(ahead), gzip->left);
        if (gzip->between_members &&
            (gzip->is_zlib || span_length(ahead) == 0 || *ahead.at == 0)) /* tape blocks end in zeros */
            return STARCG_OK;
        if (gzip->between_members)
            inflateReset(stream);
        stream->next_in = (const Bytef *)ahead.at;
        stream->avail_in = (uInt)min64(span_length(ahead), INT32_MAX);
        stream->next_out = (Bytef *)to;
        stream->avail_out = (uInt)room;
        const int code = inflate(stream, Z_NO_FLUSH);
        input_skip(gzip->outer, (const char *)stream->next_in - ahead.at);
        gzip->left -= (const char *)stream->next_in - ahead.at;
        gzip->between_members = code == Z_STREAM_END;
        if (code == Z_MEM_ERROR)
            return FAIL(STARCG_NO_MEMORY, "out of memory while reading %s", gzip->outer->name);
        if (code != Z_OK && code != Z_STREAM_END)
            return FAIL(STARCG_INVALID, "%s: the %s data are %s", gzip->outer->name,
                        gzip->is_zlib ? "compressed" : "gzip", code == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    return STARCG_OK;
}

static starcg_status with_stream(struct gzip gzip, input_function *function, void *context)
{
    const struct input *const input = gzip.outer;
    if (inflateInit2(&gzip.stream, gzip.is_zlib ? MAX_WBITS : GZIP_WINDOW) != Z_OK)
        return FAIL(STARCG_NO_MEMORY, "out of memory while reading %s", input->name);
    const starcg_status status = with_input(
        (struct input){.name = input->name, .path = input->path, .pull = pull_gzip, .source = &gzip, .outer = input},
        function, context);
    inflateEnd(&gzip.stream);
    return status == STARCG_OK && gzip.is_zlib && gzip.left > 0
               ? FAIL(STARCG_INVALID, "%s: the compressed data are damaged", input->name)
               : status;
}

starcg_status with_gunzipped(struct input *input, input_function *function, void *context)
{
    return with_stream((struct gzip){.outer = input, .left = INT64_MAX}, function, context);
}

starcg_status with_inflated(struct input *input, int64_t bytes, input_function *function, void *context)
{
    return with_stream((struct gzip){.outer = input, .is_zlib = true, .left = bytes}, function, context);
}

struct recoding {
    struct input *outer;
    const char *encoding;
    iconv_t converter;
    char ready[4096]; /* since a pull may have no room for a whole character */
    struct span unread;
};

static starcg_status recode(struct recoding *recoding)
{
    struct span ahead;
    TRY(input_peek(recoding->outer, LONGEST_CHARACTER, &ahead));
    char *from = (char *)ahead.at, *to = recoding->ready;
    size_t left = (size_t)min64(span_length(ahead), sizeof recoding->ready), room = sizeof recoding->ready;
    iconv(recoding->converter, &from, &left, &to, &room);
    input_skip(recoding->outer, from - ahead.at);
    recoding->unread = (struct span){recoding->ready, to};
    if (to > recoding->ready || span_length(ahead) == 0)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s: the %s text is damaged or cut short", recoding->outer->name, recoding->encoding);
}

static starcg_status pull_recoded(void *source, char *to, int64_t room, int64_t *got)
{
    struct recoding *const recoding = source;
    if (recoding->unread.at == recoding->unread.end)
        TRY(recode(recoding));
    *got = min64(room, span_length(recoding->unread));
    memcpy(to, recoding->unread.at, (size_t)*got);
    recoding->unread.at += *got;
    return STARCG_OK;
}

starcg_status with_utf8(struct input *input, const char *encoding, input_function *function, void *context)
{
    struct recoding recoding = {.outer = input, .encoding = encoding, .converter = iconv_open("UTF-8", encoding)};
    if ((intptr_t)recoding.converter == -1)
        return FAIL(STARCG_INVALID, "%s: cannot convert from %s (%s); save it as UTF-8", input->name, encoding,
                    strerror(errno));
    const starcg_status status = with_input(
        (struct input){
            .name = input->name, .path = input->path, .pull = pull_recoded, .source = &recoding, .outer = input},
        function, context);
    iconv_close(recoding.converter);
    return status;
}
