// Draws curves as SVG: a panel for each sample, with its measured, predicted and ideal speed-up.
// Both axes double at each line, so two measured cores stay legible beside 64 predicted ones.
#include "scaling.h"

#include <math.h>

enum {
    COLUMNS = 3,
    PANEL_WIDTH = 320,
    PANEL_HEIGHT = 330,
    LEGEND_HEIGHT = 64,
    PLOT_LEFT = 52,
    PLOT_TOP = 44,
    PLOT_SIZE = 240,
};

#define IDEAL "fill=\"none\" stroke=\"#8c959f\""
#define PREDICTED "fill=\"none\" stroke=\"#d1701a\" stroke-width=\"2\" stroke-dasharray=\"6 4\""
#define MEASURED "fill=\"none\" stroke=\"#0969da\" stroke-width=\"2\""

/// The powers of two at the ends of the axes. That of threads starts at 2^0.
typedef struct axes {
    int lowest, highest;
} axes;

static axes axes_for(const scaling_curve *c) {
    axes a = {0, SCALING_FORECASTS};
    for (const scaling_point *p = c->points; p < c->points + c->point_count; p++) {
        double speedup = scaling_speedup(c, p);
        // A hair under 1 fits in the margin.
        a.lowest = (int)fmin(a.lowest, floor(log2(speedup) + 0.1));
        a.highest = (int)fmax(a.highest, ceil(log2(fmax(p->threads, speedup))));
    }
    return a;
}

static double x_of(axes a, double threads) {
    return PLOT_LEFT + PLOT_SIZE * log2(threads) / a.highest;
}

static double y_of(axes a, double speedup) {
    return PLOT_TOP + PLOT_SIZE * (a.highest - log2(speedup)) / (a.highest - a.lowest);
}

static void draw_line(FILE *out, double x0, double y0, double x1, double y1, const char *style) {
    fprintf(out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n", x0, y0, x1, y1,
            style);
}

static void draw_dot(FILE *out, double x, double y, bool oversubscribed) {
    fprintf(out,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\" stroke=\"#0969da\" "
            "stroke-width=\"1.5\"/>\n",
            x, y, oversubscribed ? "#ffffff" : "#0969da");
}

static void draw_axes(FILE *out, axes a) {
    const char *faint = "stroke=\"#e1e5ea\"";
    const int bottom = PLOT_TOP + PLOT_SIZE;
    for (int power = 0; power <= a.highest; power++) {
        double x = x_of(a, exp2(power));
        draw_line(out, x, PLOT_TOP, x, bottom, faint);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n", x, bottom + 18,
                exp2(power));
    }
    for (int power = a.lowest; power <= a.highest; power++) {
        double y = y_of(a, exp2(power));
        draw_line(out, PLOT_LEFT, y, PLOT_LEFT + PLOT_SIZE, y, faint);
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g&#215;</text>\n",
                PLOT_LEFT - 8, y + 4, exp2(power));
    }
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">threads</text>\n",
            PLOT_LEFT + PLOT_SIZE / 2, bottom + 34);
}

static void draw_panel(FILE *out, const scaling_curve *c) {
    axes a = axes_for(c);
    fprintf(out, "<text x=\"%d\" y=\"18\" font-size=\"15\" font-weight=\"bold\">%s</text>\n",
            PLOT_LEFT, c->sample);
    fprintf(out, "<text x=\"%d\" y=\"35\">count %u, serial fraction %.2f%%</text>\n", PLOT_LEFT,
            c->count, 100 * c->serial_fraction);
    draw_axes(out, a);
    draw_line(out, PLOT_LEFT, y_of(a, 1), PLOT_LEFT + PLOT_SIZE, PLOT_TOP, IDEAL);

    fprintf(out, "<polyline " PREDICTED " points=\"%.1f,%.1f", x_of(a, 1), y_of(a, 1));
    for (uint32_t i = 0; i < SCALING_FORECASTS; i++)
        fprintf(out, " %.1f,%.1f", x_of(a, scaling_forecast_cores(i)), y_of(a, c->forecasts[i]));
    fputs("\"/>\n<polyline " MEASURED " points=\"", out);
    const scaling_point *end = c->points + c->point_count;
    for (const scaling_point *p = c->points; p < end && !scaling_oversubscribed(c, p); p++)
        fprintf(out, " %.1f,%.1f", x_of(a, p->threads), y_of(a, scaling_speedup(c, p)));
    fputs("\"/>\n", out);
    for (const scaling_point *p = c->points; p < end; p++)
        draw_dot(out, x_of(a, p->threads), y_of(a, scaling_speedup(c, p)),
                 scaling_oversubscribed(c, p));
}

/// Two rows of two, which fit above a single panel.
static void draw_legend(FILE *out, uint32_t cores) {
    const int left = 16, right = 186, top = 20, bottom = 42;
    draw_line(out, left, top, left + 24, top, MEASURED);
    draw_dot(out, left + 12, top, false);
    fprintf(out, "<text x=\"%d\" y=\"%d\">measured on %u core%s</text>\n", left + 30, top + 4,
            cores, cores == 1 ? "" : "s");
    draw_dot(out, right + 12, top, true);
    fprintf(out, "<text x=\"%d\" y=\"%d\">oversubscribed</text>\n", right + 30, top + 4);
    draw_line(out, left, bottom, left + 24, bottom, PREDICTED);
    fprintf(out, "<text x=\"%d\" y=\"%d\">predicted speed-up</text>\n", left + 30, bottom + 4);
    draw_line(out, right, bottom, right + 24, bottom, IDEAL);
    fprintf(out, "<text x=\"%d\" y=\"%d\">ideal</text>\n", right + 30, bottom + 4);
}

void scaling_write_svg(FILE *out, const scaling_curve *curves, size_t count) {
    size_t rows = (count + COLUMNS - 1) / COLUMNS, columns = (count + rows - 1) / rows;
    size_t width = columns * PANEL_WIDTH, height = LEGEND_HEIGHT + rows * PANEL_HEIGHT;
    fprintf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
        "viewBox=\"0 0 %zu %zu\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n"
        "<title>Speed-up by number of threads</title>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
        width, height, width, height);
    draw_legend(out, curves->cores);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "<g transform=\"translate(%zu %zu)\">\n", i % columns * PANEL_WIDTH,
                LEGEND_HEIGHT + i / columns * PANEL_HEIGHT);
        draw_panel(out, &curves[i]);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}
