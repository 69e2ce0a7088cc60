#include "io/plots/curves.h"

#include <inttypes.h>
#include <math.h>

#include "base/integers.h"
#include "base/output.h"
#include "io/plots/svg.h"

enum { WIDTH = 600, HEIGHT = 320, BOTTOM = SVG_MARGIN + HEIGHT, RIGHT = SVG_MARGIN + WIDTH, BUCKETS = 300 };

/* Colours that stay distinct with colour-vision deficiencies. */
static const char *const colours[MAX_CURVES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                "#e69f00", "#56b4e9", "#000",    "#999"};

struct axes {
    int64_t iterations;
    int64_t low, high; /* powers of ten */
};

static void include_value(struct axes *axes, double value)
{
    if (value > 0 && isfinite(value))
        *axes = (struct axes){axes->iterations, min64(axes->low, (int64_t)floor(log10(value))),
                              max64(axes->high, (int64_t)ceil(log10(value)))};
}

static struct axes axes_for(const struct curves *curves)
{
    struct axes axes = {1, -1, 0};
    include_value(&axes, curves->tolerance);
    for (const struct curve *curve = curves->each; curve < curves->each + curves->count; curve++) {
        axes.iterations = max64(axes.iterations, curve->iterations);
        include_value(&axes, curve->recomputed);
        for (int64_t i = 0; i <= curve->iterations; i++)
            include_value(&axes, curve->residuals[i]);
    }
    return axes;
}

static double x_of(struct axes axes, int64_t iteration)
{
    return SVG_MARGIN + WIDTH * (double)iteration / (double)axes.iterations;
}

static double y_of_power(struct axes axes, double power)
{
    return SVG_MARGIN + HEIGHT * fmin(1, fmax(0, ((double)axes.high - power) / (double)(axes.high - axes.low)));
}

/* Zero lies on the bottom, and what is not finite on the top. */
static double y_of(struct axes axes, double residual)
{
    return y_of_power(axes, log10(residual));
}

static void put_axes(FILE *file, struct axes axes)
{
    const int64_t distributed = tick_step(axes.iterations, 8), down = tick_step(axes.high - axes.low, 10);
    for (int64_t i = 0; i <= axes.iterations; i += distributed) {
        fprintf(file, "<path d=\"M%.1f %dV%d\" stroke=\"#e4e4e4\"/>", x_of(axes, i), SVG_MARGIN, BOTTOM);
        svg_label(file, x_of(axes, i), BOTTOM + 18, "middle", "%" PRId64, i);
    }
    for (int64_t power = axes.high / down * down; power >= axes.low; power -= down) {
        fprintf(file, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e4e4\"/>", SVG_MARGIN, y_of_power(axes, (double)power),
                RIGHT);
        svg_label(file, SVG_MARGIN - 8, y_of_power(axes, (double)power) + 4, "end", power == 0 ? "1" : "1e%" PRId64,
                  power);
    }
    fprintf(file, "<path d=\"M%d %dV%dH%d\" stroke=\"#333\" fill=\"none\"/>\n", SVG_MARGIN, SVG_MARGIN, BOTTOM, RIGHT);
    svg_label(file, SVG_MARGIN + WIDTH / 2.0, BOTTOM + 38, "middle", "iteration");
    fprintf(file,
            "<text transform=\"translate(18 %d) rotate(-90)\" text-anchor=\"middle\">|r| / |b|; the ring is b &#8722; "
            "Ax</text>\n",
            SVG_MARGIN + HEIGHT / 2);
}

/* A long curve is thinned to the least and the greatest residual of each interval, so no spike is lost. */
static void put_curve(FILE *file, struct axes axes, const struct curve *curve, const char *colour)
{
    const double *const residuals = curve->residuals;
    const int64_t stretch = divide_up(axes.iterations + 1, BUCKETS);
    fprintf(file, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" stroke-linejoin=\"round\" points=\"",
            colour);
    for (int64_t first = 0; first <= curve->iterations; first += stretch) {
        const int64_t end = min64(first + stretch, curve->iterations + 1);
        int64_t least = first, greatest = first;
        for (int64_t i = first; i < end; i++) {
            least = residuals[i] < residuals[least] ? i : least;
            greatest = residuals[i] <= residuals[greatest] ? greatest : i;
        }
        for (int64_t i = first; i < end; i++)
            if (i == least || i == greatest || i == 0 || i == curve->iterations)
                fprintf(file, "%.1f,%.1f ", x_of(axes, i), y_of(axes, residuals[i]));
    }
    fprintf(file, "\"/>\n<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\"/>\n",
            x_of(axes, curve->iterations), y_of(axes, curve->recomputed), colour);
}

static int put_curves(FILE *file, const void *content)
{
    const struct curves *const curves = content;
    const struct axes axes = axes_for(curves);
    svg_open(file, RIGHT + SVG_MARGIN, BOTTOM + 50, curves->title, curves->subtitle);
    put_axes(file, axes);
    if (curves->tolerance > 0) {
        fprintf(file, "<path d=\"M%d %.1fH%d\" stroke=\"#333\" stroke-dasharray=\"5 4\"/>", SVG_MARGIN,
                y_of(axes, curves->tolerance), RIGHT);
        svg_label(file, SVG_MARGIN + 6, y_of(axes, curves->tolerance) - 5, "start", "rtol");
    }
    for (int32_t i = 0; i < curves->count; i++) {
        put_curve(file, axes, &curves->each[i], colours[i]);
        if (curves->count > 1)
            fprintf(file, "<text x=\"%d\" y=\"%d\" fill=\"%s\">rhs %d</text>\n", RIGHT + 16, SVG_MARGIN + 10 + 18 * i,
                    colours[i], i + 1);
    }
    fputs("</svg>\n", file);
    return 0;
}

starcg_status write_curves(const char *path, const struct curves *curves)
{
    return write_output(path, put_curves, curves);
}
