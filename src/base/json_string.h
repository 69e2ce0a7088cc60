/* Writes any text as a JSON string. Header-only, so that the command can use it as well as the library. */
#ifndef STARCG_BASE_JSON_STRING_H
#define STARCG_BASE_JSON_STRING_H

#include <stdint.h>
#include <stdio.h>

/* The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one. */
static inline int32_t utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int32_t length = text[0] < 0x80   ? 1
                           : text[0] < 0xC0 ? 0
                           : text[0] < 0xE0 ? 2
                           : text[0] < 0xF0 ? 3
                           : text[0] < 0xF8 ? 4
                                            : 0;
    uint32_t code = text[0] & (0x7FU >> length);
    for (int32_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

/* Bytes that are not UTF-8 become U+FFFD. */
static inline void put_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0';) {
        const int32_t length = utf8_length(c);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (*c == '"' || *c == '\\')
            fprintf(file, "\\%c", *c);
        else if (*c < ' ' || *c == 0x7F)
            fprintf(file, "\\u%04x", *c);
        else
            fwrite(c, 1, (size_t)length, file);
        c += length > 0 ? length : 1;
    }
    fputc('"', file);
}

#endif
