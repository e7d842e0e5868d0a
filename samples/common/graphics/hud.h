// Lays out the text over a picture: labels, the status panel and the list of keys.
#ifndef SAMPLES_COMMON_GRAPHICS_HUD_H
#define SAMPLES_COMMON_GRAPHICS_HUD_H

#include "../display.h"
#include "camera.h"

/// Replaces `shapes` with the text's, in pixels. False if memory ran out.
bool hud_lay_out(list *shapes, const view *scene, const status *text, const lens *l,
                 bool list_keys);

#endif
