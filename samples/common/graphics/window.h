// The state of a display, which display.c draws to and events.c changes.
#ifndef SAMPLES_COMMON_GRAPHICS_WINDOW_H
#define SAMPLES_COMMON_GRAPHICS_WINDOW_H

#include "../display.h"
#include "render.h"

#include <SDL.h>

struct display {
    SDL_Window *window;
    SDL_GLContext context;
    renderer renderer;
    list overlay;
    orbit orbit;
    lens lens; ///< Of the last picture.
    bool list_keys;
    double polled_ms; ///< When held keys last moved the camera.
};

#endif
