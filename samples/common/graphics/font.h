// Text as pen strokes, so that it is drawn with the same shapes as a flat scene, at any size.
#ifndef SAMPLES_COMMON_GRAPHICS_FONT_H
#define SAMPLES_COMMON_GRAPHICS_FONT_H

#include "../scene.h"

/// Pixels at a scale of 1.
enum { FONT_ADVANCE = 9, FONT_LINE = 22, FONT_CAPITAL = 12 };

/// Appends the strokes of `text` to a list of shapes, in pixels with y down. (x, y) is the left end
/// of the baseline. Bytes outside printable ASCII show as question marks. False if memory ran out.
bool font_write(list *shapes, float x, float y, float scale, view_colour colour, const char *text);

#endif
