/* The sparsity pattern of a matrix, as an SVG plot. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "io/plots/svg.h"
#include "sparse/matrix.h"

enum { CELLS = 128, SIDE = 512, LEAST_SIDE = 64, SHADES = 4 };

struct pattern {
    const struct csr *matrix;
    const char *title;
    int64_t down, across; /* cells */
    int64_t *counts, most;
};

static void count_entries(struct pattern *pattern)
{
    const struct csr *const matrix = pattern->matrix;
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t *const line = pattern->counts + row * pattern->down / matrix->rows * pattern->across;
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            line[matrix->columns[at] * pattern->across / matrix->cols]++;
    }
    for (int64_t i = 0; i < pattern->down * pattern->across; i++)
        pattern->most = max64(pattern->most, pattern->counts[i]);
}

/* From 1 to SHADES, by the logarithm; 0 for an empty cell. */
static int32_t shade_of(const struct pattern *pattern, int64_t y, int64_t x)
{
    const int64_t count = pattern->counts[y * pattern->across + x];
    return count == 0               ? 0
           : count == pattern->most ? SHADES
                                    : 1 + (int32_t)(SHADES * log((double)count) / log((double)pattern->most));
}

/* Draws the cells of one shade, with a stroke for each horizontal run. */
static void put_shade(FILE *file, const struct pattern *pattern, int32_t shade)
{
    static const char *const colours[SHADES] = {"#a9cfe8", "#62a6d2", "#2473b0", "#08386b"};
    fprintf(file, "<path stroke=\"%s\" d=\"M0 .5", colours[shade - 1]);
    for (int64_t y = 0, pen_x = 0, pen_y = 0; y < pattern->down; y++)
        for (int64_t x = 0, end = 0; x < pattern->across; x = end + 1) {
            for (end = x; end < pattern->across && shade_of(pattern, y, end) == shade;)
                end++;
            if (end == x)
                continue;
            fprintf(file, "m%" PRId64 " %" PRId64 "h%" PRId64, x - pen_x, y - pen_y, end - x);
            pen_x = end;
            pen_y = y;
        }
    fputs("\"/>\n", file);
}

static int32_t side_of(int64_t length, int64_t longer)
{
    return (int32_t)max64(LEAST_SIDE, SIDE * length / max64(longer, 1));
}

static int put_pattern(FILE *file, const void *content)
{
    const struct pattern *const pattern = content;
    const struct csr *const matrix = pattern->matrix;
    const int64_t longer = max64(matrix->rows, matrix->cols);
    const int32_t width = side_of(matrix->cols, longer), height = side_of(matrix->rows, longer);
    char subtitle[160];
    snprintf(subtitle, sizeof subtitle, "%" PRId64 " &#215; %" PRId64 ", %" PRId64 " nonzeros%s", matrix->rows,
             matrix->cols, matrix->starts[matrix->rows], pattern->most > 1 ? "; darker cells hold more" : "");
    svg_open(file, SVG_MARGIN + SIDE + 40, SVG_MARGIN + height + 24, pattern->title, subtitle);
    fprintf(file, "<g transform=\"translate(%d %d) scale(%g %g)\" shape-rendering=\"crispEdges\" fill=\"none\">\n",
            SVG_MARGIN, SVG_MARGIN, (double)width / (double)pattern->across, (double)height / (double)pattern->down);
    for (int32_t shade = 1; shade <= SHADES; shade++)
        put_shade(file, pattern, shade);
    fprintf(file, "</g>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#333\"/>\n",
            SVG_MARGIN, SVG_MARGIN, width, height);
    svg_label(file, SVG_MARGIN - 6, SVG_MARGIN + 10, "end", "1");
    svg_label(file, SVG_MARGIN - 6, SVG_MARGIN + height, "end", "%" PRId64, matrix->rows);
    svg_label(file, SVG_MARGIN + width, SVG_MARGIN - 6, "end", "%" PRId64, matrix->cols);
    fputs("</svg>\n", file);
    return 0;
}

starcg_status starcg_matrix_write_plot(const starcg_matrix *matrix, const char *title, const char *path)
{
    REQUIRE(matrix && title && path);
    TRY(matrix_check_whole(matrix));
    struct pattern pattern = {
        &matrix->csr, title, max64(1, min64(matrix->csr.rows, CELLS)), max64(1, min64(matrix->csr.cols, CELLS)),
        NULL,         0};
    if ((pattern.counts = allocate_zeroed(pattern.down * pattern.across, sizeof *pattern.counts)) == NULL)
        return STARCG_NO_MEMORY;
    count_entries(&pattern);
    const starcg_status status = write_output(path, put_pattern, &pattern);
    free(pattern.counts);
    return status;
}
