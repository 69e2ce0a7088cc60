#include "io/plots/svg.h"

#include <stdarg.h>
#include <string.h>

#include "base/json_string.h"

enum { LONGEST_TITLE = 56 }; /* bytes; a longer title keeps its end, which says most of a path */

/* XML allows neither control characters nor U+FFFE and U+FFFF. */
static void put_text(FILE *file, const char *text)
{
    const size_t size = strlen(text);
    const unsigned char *c = (const unsigned char *)text + (size > LONGEST_TITLE ? size - LONGEST_TITLE : 0);
    if (size > LONGEST_TITLE)
        fputs("&#8230;", file);
    while (size > LONGEST_TITLE && (*c & 0xC0) == 0x80)
        c++;
    for (int32_t length = 0; *c != '\0'; c += length > 0 ? length : 1) {
        length = utf8_length(c);
        if (length == 0 || *c < ' ' || (*c == 0xEF && c[1] == 0xBF && c[2] >= 0xBE))
            fputs("&#65533;", file);
        else if (strchr("<>&", *c) != NULL)
            fprintf(file, "&#%d;", *c);
        else
            fwrite(c, 1, (size_t)length, file);
    }
}

void svg_open(FILE *file, int32_t width, int32_t height, const char *title, const char *subtitle)
{
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#333\">\n<rect width=\"100%%\" height=\"100%%\" "
            "fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"26\" font-size=\"15\" font-weight=\"bold\">",
            width, height, width, height, SVG_MARGIN);
    put_text(file, title);
    fputs("</text>\n", file);
    svg_label(file, SVG_MARGIN, 45, "start", "%s", subtitle);
}

void svg_label(FILE *file, double x, double y, const char *anchor, const char *format, ...)
{
    va_list arguments;
    fprintf(file, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">", x, y, anchor);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputs("</text>\n", file);
}

int64_t tick_step(int64_t span, int64_t most)
{
    for (int64_t decade = 1;; decade *= 10)
        for (int64_t step = decade; step <= 5 * decade; step = step == decade ? 2 * decade : step + 3 * decade)
            if (span <= step * most)
                return step;
}
