// The calls with which a view's systems add to the scene.
#include "scene.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *list_grow(list *items, size_t count, size_t size) {
    if (count > SIZE_MAX / 4 / size - items->count) return NULL;
    size_t needed = items->count + count;
    if (needed > items->capacity || !items->data) {
        size_t capacity = needed + needed / 2 + 16;
        void *data = realloc(items->data, capacity * size);
        if (!data) return NULL;
        items->data = data;
        items->capacity = capacity;
    }
    void *added = (char *)items->data + items->count * size;
    items->count = needed;
    return added;
}

static void *grow(view *v, list *items, size_t count, size_t size) {
    void *added = list_grow(items, count, size);
    if (!added) v->out_of_memory = true;
    return added;
}

view_colour view_mix(view_colour a, view_colour b, float t) {
    uint32_t weight = t > 0 ? (t < 1 ? (uint32_t)(t * 256) : 256) : 0;
    // Every other byte at once: each product has 16 bits to itself.
    const uint32_t mask = 0x00ff00ff;
    uint32_t low = (a & mask) * (256 - weight) + (b & mask) * weight;
    uint32_t high = (a >> 8 & mask) * (256 - weight) + (b >> 8 & mask) * weight;
    return (low >> 8 & mask) | (high & ~mask);
}

void view_set_camera(view *v, const view_camera *camera) {
    v->camera = *camera;
    if (!(camera->radius > 0)) v->camera.radius = 1;
    if (!camera->sky) v->camera.sky = 0x16243cff;
    if (!camera->ground) v->camera.ground = 0x070b14ff;
}

view_solid *view_solids(view *v, view_mesh mesh, uint32_t count) {
    return grow(v, &v->solids[mesh], count, sizeof(view_solid));
}

static shape turned(shape s, float dx, float dy) {
    float length = hypotf(dx, dy);
    s.axis[0] = length > 0 ? dx / length : 1;
    s.axis[1] = length > 0 ? dy / length : 0;
    return s;
}

static shape round_shape(shape_kind kind, float x, float y, float radius, float detail,
                         view_colour colour) {
    return (shape){{x, y}, {1, 0}, {radius, radius}, detail, kind, colour};
}

shape shape_line(float x0, float y0, float x1, float y1, float thickness, view_colour colour) {
    shape line =
        round_shape(SHAPE_BOX, (x0 + x1) / 2, (y0 + y1) / 2, thickness / 2, thickness / 2, colour);
    line.half[0] += hypotf(x1 - x0, y1 - y0) / 2;
    return turned(line, x1 - x0, y1 - y0);
}

static void add_shape(view *v, shape s) {
    shape *added = grow(v, &v->shapes, 1, sizeof s);
    if (added) *added = s;
}

void view_rect(view *v, float x, float y, float width, float height, view_colour colour) {
    add_shape(v, (shape){{x, y}, {1, 0}, {width / 2, height / 2}, 0, SHAPE_BOX, colour});
}

void view_disc(view *v, float x, float y, float radius, view_colour colour) {
    add_shape(v, round_shape(SHAPE_BOX, x, y, radius, radius, colour));
}

void view_ring(view *v, float x, float y, float radius, float thickness, view_colour colour) {
    add_shape(v, round_shape(SHAPE_RING, x, y, radius + thickness / 2, thickness, colour));
}

void view_line(view *v, float x0, float y0, float x1, float y1, float thickness,
               view_colour colour) {
    add_shape(v, shape_line(x0, y0, x1, y1, thickness, colour));
}

void view_arrow(view *v, float x, float y, float dx, float dy, float radius, view_colour colour) {
    add_shape(v, turned(round_shape(SHAPE_ARROW, x, y, radius, 0, colour), dx, dy));
}

void view_sector(view *v, float x, float y, float dx, float dy, float radius, float half_angle,
                 view_colour colour) {
    add_shape(v, turned(round_shape(SHAPE_SECTOR, x, y, radius, half_angle, colour), dx, dy));
}

view_colour *view_cells(view *v, float x, float y, float edge, uint32_t columns, uint32_t rows) {
    v->cells = (scene_cells){x, y, edge, columns, rows, v->cells.colours};
    v->cells.colours.count = 0;
    return grow(v, &v->cells.colours, (size_t)columns * rows, sizeof(view_colour));
}

SAMPLE_PRINTF(4, 0)
static void add_text(view *v, list *texts, scene_text text, const char *format, va_list arguments) {
    vsnprintf(text.text, sizeof text.text, format, arguments);
    scene_text *added = grow(v, texts, 1, sizeof text);
    if (added) *added = text;
}

void view_label(view *v, float x, float y, view_colour colour, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_text(v, &v->labels, (scene_text){x, y, colour}, format, arguments);
    va_end(arguments);
}

void view_caption(view *v, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_text(v, &v->captions, (scene_text){0}, format, arguments);
    va_end(arguments);
}
