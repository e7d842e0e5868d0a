// Panels of two columns, a dim name and a bright value, in the picture's corners.
#include "hud.h"

#include "font.h"
#include "panel.h"
#include "plot.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { PANEL_ROWS = 32 };

typedef struct row {
    const char *name; ///< NULL lets the value span both columns.
    view_colour colour;
    char value[SCENE_TEXT];
} row;

typedef struct panel {
    row rows[PANEL_ROWS];
    int count;
} panel;

SAMPLE_PRINTF(4, 5)
static void add_row(panel *p, const char *name, view_colour colour, const char *format, ...) {
    if (p->count == PANEL_ROWS) return;
    row *added = &p->rows[p->count++];
    *added = (row){name, colour};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added->value, sizeof added->value, format, arguments);
    va_end(arguments);
}

typedef enum corner { TOP_LEFT, BOTTOM_RIGHT } corner;

static bool write_panel(list *shapes, const panel *p, float scale, const lens *l, corner where) {
    size_t indent = 0, columns = 0;
    for (int i = 0; i < p->count; i++)
        if (p->rows[i].name) indent = glm_max(indent, strlen(p->rows[i].name) + 2);
    for (int i = 0; i < p->count; i++)
        columns = glm_max(columns, (p->rows[i].name ? indent : 0) + strlen(p->rows[i].value));

    float wide = (columns * FONT_ADVANCE + 2 * PADDING) * scale;
    float tall = ((p->count - 1) * FONT_LINE + FONT_CAPITAL + 2 * PADDING) * scale;
    float margin = MARGIN * scale;
    float left = where == TOP_LEFT ? margin : l->width - margin - wide;
    float top = where == TOP_LEFT ? margin : l->height - margin - tall;
    if (!panel_back(shapes, left, top, wide, tall, scale)) return false;

    for (int i = 0; i < p->count; i++) {
        const row *r = &p->rows[i];
        float x = left + PADDING * scale,
              y = top + (PADDING + FONT_CAPITAL + i * FONT_LINE) * scale;
        if (r->name && !font_write(shapes, x, y, scale, dim, r->name)) return false;
        if (r->name) x += indent * FONT_ADVANCE * scale;
        if (!font_write(shapes, x, y, scale, r->colour, r->value)) return false;
    }
    return true;
}

static bool write_labels(list *shapes, const view *scene, const lens *l, float scale) {
    const scene_text *labels = scene->labels.data;
    for (size_t i = 0; scene->camera.flat && i < scene->labels.count; i++) {
        vec2 at;
        lens_to_pixels(l, labels[i].x, labels[i].y, at);
        float half = strlen(labels[i].text) * FONT_ADVANCE * scale / 2;
        if (at[0] < -half || at[0] > l->width + half || at[1] < 0 || at[1] > l->height) continue;
        if (!font_write(shapes, at[0] - half + scale, at[1] + FONT_CAPITAL * scale / 2, scale,
                        labels[i].colour, labels[i].text))
            return false;
    }
    return true;
}

bool hud_lay_out(list *shapes, const view *scene, const status *text, const lens *l,
                 bool list_keys) {
    float scale = glm_max(1, floorf(l->height / 360.0f) / 2);
    shapes->count = 0;
    if (!write_labels(shapes, scene, l, scale) ||
        !plot_lay_out(shapes, &scene->plot, text->step, (float)l->width, (float)l->height, scale))
        return false;

    panel p = {0};
    add_row(&p, NULL, accent, "weft %s", text->name);
    add_row(&p, "entities", bright, "%" PRIu32, text->entities);
    add_row(&p, "threads", bright, "%" PRIu32, text->threads);
    add_row(&p, "step", bright, "%" PRIu64, text->step);
    add_row(&p, "simulation", bright, "%.2f ms", text->simulation_ms);
    if (text->draw_ms > 0) add_row(&p, "draw", bright, "%.2f ms", text->draw_ms);
    const scene_text *captions = scene->captions.data;
    for (size_t i = 0; i < scene->captions.count; i++)
        add_row(&p, NULL, bright, "%s", captions[i].text);
    if (text->state) add_row(&p, NULL, accent, "%s", text->state);
    if (!write_panel(shapes, &p, scale, l, TOP_LEFT)) return false;
    if (!text->keys) return true;

    p.count = 0;
    for (const sample_key *key = text->keys; list_keys && key->keys; key++)
        add_row(&p, key->keys, bright, "%s", key->help);
    if (!list_keys) add_row(&p, "H", bright, "keys");
    return write_panel(shapes, &p, scale, l, BOTTOM_RIGHT);
}
