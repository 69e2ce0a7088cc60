/* SVG helpers for the plots. The files are self-contained, with no external font, style sheet or script. */
#ifndef STARCG_IO_PLOTS_SVG_H
#define STARCG_IO_PLOTS_SVG_H

#include <stdint.h>
#include <stdio.h>

enum { SVG_MARGIN = 72 }; /* to the left of a plot and above it */

/* Begins a picture with its title, which may be any bytes, and a line below that. */
void svg_open(FILE *file, int32_t width, int32_t height, const char *title, const char *subtitle);

/* `anchor` is "start", "middle" or "end". The text is the caller's own, and is not escaped. */
void svg_label(FILE *file, double x, double y, const char *anchor, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* A round tick spacing that cuts `span` into at most `most` intervals. */
int64_t tick_step(int64_t span, int64_t most);

#endif
