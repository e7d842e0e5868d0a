// Curves over one linear axis that starts at zero, above a legend with their latest values.
#include "plot.h"

#include "font.h"
#include "panel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { AXIS_LETTERS = 5, LEAST_GRAPH = 60 };

typedef struct graph {
    list *shapes;
    const scene_point *points;
    size_t count;
    float left, right, top, bottom, scale;
    double most; ///< The value at the top.
} graph;

static bool line(const graph *g, float x0, float y0, float x1, float y1, float thickness,
                 view_colour colour) {
    shape *added = list_grow(g->shapes, 1, sizeof *added);
    if (added) *added = shape_line(x0, y0, x1, y1, thickness * g->scale, colour);
    return added;
}

static bool write_to_left(const graph *g, float x, float y, view_colour colour, const char *text) {
    return font_write(g->shapes, x - (float)strlen(text) * FONT_ADVANCE * g->scale, y, g->scale,
                      colour, text);
}

static float y_of(const graph *g, double value) {
    return g->bottom - (g->bottom - g->top) * (float)fmin(fmax(value / g->most, 0), 1);
}

/// The least of 1, 2 or 5 times a power of ten that reaches `most` in five lines.
static double grid_spacing(double most) {
    double power = pow(10, floor(log10(most / 5)));
    return power * (most <= 5 * power ? 1 : most <= 10 * power ? 2 : most <= 25 * power ? 5 : 10);
}

static bool draw_axes(graph *g) {
    double spacing = grid_spacing(g->most);
    int lines = (int)ceil(g->most / spacing);
    g->most = lines * spacing;
    char text[32];
    for (int i = 0; i <= lines; i++) {
        double value = i * spacing, unit = value >= 1e9   ? 1e9
                                           : value >= 1e6 ? 1e6
                                           : value >= 1e3 ? 1e3
                                                          : 1;
        snprintf(text, sizeof text, "%.3g%s", value / unit,
                 unit == 1e9   ? "G"
                 : unit == 1e6 ? "M"
                 : unit == 1e3 ? "k"
                               : "");
        float y = y_of(g, value);
        if (!line(g, g->left, y, g->right, y, 1, i ? 0x93a4bd40 : dim) ||
            !write_to_left(g, g->left - 6 * g->scale, y + FONT_CAPITAL * g->scale / 2, dim, text))
            return false;
    }
    float y = g->bottom + FONT_LINE * g->scale;
    snprintf(text, sizeof text, "%.0f", (double)g->points[0].step);
    if (!font_write(g->shapes, g->left, y, g->scale, dim, text)) return false;
    snprintf(text, sizeof text, "step %.0f", (double)g->points[g->count - 1].step);
    return write_to_left(g, g->right, y, dim, text);
}

// A long run has more points than the graph has pixels, so only some are joined.
static bool draw_curve(const graph *g, uint32_t curve, view_colour colour) {
    size_t last = g->count - 1, stride = last / (size_t)(g->right - g->left) + 1;
    double steps = (double)(g->points[last].step - g->points[0].step);
    float x = g->left, y = y_of(g, g->points[0].values[curve]);
    for (size_t i = 0; i < last;) {
        i = i + stride < last ? i + stride : last;
        float along = (float)((double)(g->points[i].step - g->points[0].step) / steps);
        float next_x = g->left + (g->right - g->left) * along;
        float next_y = y_of(g, g->points[i].values[curve]);
        if (!line(g, x, y, next_x, next_y, 2, colour)) return false;
        x = next_x;
        y = next_y;
    }
    return true;
}

static bool draw_key(const graph *g, const sample_curve *curve, double value, float x, float y) {
    char text[32];
    snprintf(text, sizeof text, "%.10g", value);
    float middle = y - FONT_CAPITAL * g->scale / 2;
    return line(g, x, middle, g->left - 12 * g->scale, middle, 3, curve->colour) &&
           font_write(g->shapes, g->left, y, g->scale, dim, curve->name) &&
           write_to_left(g, g->right, y, bright, text);
}

bool plot_lay_out(list *shapes, const scene_plot *plot, uint64_t step, float width, float height,
                  float scale) {
    graph g = {shapes, plot->points.data, plot->points.count, .scale = scale, .most = 1};
    while (g.count > 0 && g.points[g.count - 1].step > step) g.count--;
    float keys = 0;
    for (uint32_t k = 0; k < plot->curve_count; k++) {
        if (!plot->curves[k].colour) continue;
        keys++;
        for (size_t i = 0; i < g.count; i++)
            if (isfinite(g.points[i].values[k])) g.most = fmax(g.most, g.points[i].values[k]);
    }
    float margin = MARGIN * scale, padding = PADDING * scale, wide = 0.3f * width;
    float left = width - margin - wide, key_height = FONT_LINE * scale;
    g.left = left + padding + AXIS_LETTERS * FONT_ADVANCE * scale;
    g.right = left + wide - padding;
    g.top = margin + padding + FONT_CAPITAL * scale / 2;
    g.bottom = g.top + 0.3f * height;
    if (g.count == 0 || keys == 0 || g.right - g.left < LEAST_GRAPH) return true;

    float y = g.bottom + 1.25f * key_height;
    if (!panel_back(shapes, left, margin, wide, y + keys * key_height + padding - margin, scale) ||
        !draw_axes(&g))
        return false;
    for (uint32_t k = 0; k < plot->curve_count; k++) {
        const sample_curve *curve = &plot->curves[k];
        if (!curve->colour) continue;
        y += key_height;
        if (!draw_curve(&g, k, curve->colour) ||
            !draw_key(&g, curve, g.points[g.count - 1].values[k], left + padding, y))
            return false;
    }
    return true;
}
