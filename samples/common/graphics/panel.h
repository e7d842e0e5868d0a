// The look that the panels over a picture share.
#ifndef SAMPLES_COMMON_GRAPHICS_PANEL_H
#define SAMPLES_COMMON_GRAPHICS_PANEL_H

#include "../scene.h"

/// Pixels at a scale of 1, outside a panel and inside it.
enum { MARGIN = 16, PADDING = 14 };

static const view_colour bright = 0xeef3faff, dim = 0x93a4bdff, accent = 0xffc857ff;

/// Appends a panel's dark background. False if memory ran out.
static inline bool panel_back(list *shapes, float left, float top, float wide, float tall,
                              float scale) {
    shape *box = list_grow(shapes, 1, sizeof *box);
    if (box)
        *box = (shape){{left + wide / 2, top + tall / 2},
                       {1, 0},
                       {wide / 2, tall / 2},
                       8 * scale,
                       SHAPE_BOX,
                       0x060a12b0};
    return box;
}

#endif
