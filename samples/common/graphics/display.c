// Opens an OpenGL context through SDL, and sends pictures to the window or to a PNG.
#include "hud.h"
#include "window.h"

#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

static bool start_video(bool window) {
    // Left to choose, SDL would take over a bare console, or open a window that nobody can see.
    bool chosen = is_set("SDL_VIDEODRIVER");
    if (window && !chosen && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return SDL_SetError("there is no display") == 0;
    // In a window, Ctrl-C becomes a request to quit, so that the report and the files are written.
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, window ? "0" : "1");
    if (SDL_VideoInit(window ? NULL : "offscreen") != 0) return false;
    const char *driver = SDL_GetCurrentVideoDriver();
    if (window && !chosen && (!strcmp(driver, "offscreen") || !strcmp(driver, "dummy")))
        return SDL_SetError("the display does not answer") == 0;
    return true;
}

static bool create_context(display *d, const display_desc *desc) {
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_RED_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_GREEN_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_BLUE_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
    Uint32 flags = desc->window ? SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI : 0;
    d->window = SDL_CreateWindow("weft", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                 desc->width, desc->height, SDL_WINDOW_OPENGL | flags);
    if (d->window) d->context = SDL_GL_CreateContext(d->window);
    if (!d->context)
        return SDL_SetError("there is no OpenGL 3.3 (on Debian: libegl1 libgl1-mesa-dri): %s",
                            SDL_GetError()) == 0;
    if (desc->window) SDL_GL_SetSwapInterval(1);
    SDL_StopTextInput();
    return true;
}

/// Shadows and smooth edges would cost a software driver most of its frame rate.
static bool draws_in_software(void) {
    const char *name = (const char *)glGetString(GL_RENDERER);
    return name && (strstr(name, "llvmpipe") || strstr(name, "softpipe"));
}

display *display_open(const display_desc *desc, char reason[DISPLAY_REASON]) {
    display *d = SDL_SIMDAlloc(sizeof *d); // cglm's matrices are aligned
    if (d) *d = (display){.polled_ms = sample_now_ms()};
    if (!d || !start_video(desc->window) || !create_context(d, desc))
        snprintf(reason, DISPLAY_REASON, "%s", d ? SDL_GetError() : "out of memory");
    else if (renderer_init(&d->renderer, !desc->window || !draws_in_software(), reason,
                           DISPLAY_REASON))
        return d;
    display_close(d);
    return NULL;
}

void display_close(display *d) {
    if (!d) return;
    if (d->context) SDL_GL_DeleteContext(d->context);
    if (d->window) SDL_DestroyWindow(d->window);
    SDL_VideoQuit();
    SDL_Quit();
    free(d->overlay.data);
    SDL_SIMDFree(d);
}

static bool draw(display *d, const view *scene, const status *text) {
    int width, height;
    SDL_GL_GetDrawableSize(d->window, &width, &height);
    d->lens = lens_make(&scene->camera, &d->orbit, SDL_max(width, 1), SDL_max(height, 1));
    return hud_lay_out(&d->overlay, scene, text, &d->lens, d->list_keys) &&
           renderer_draw(&d->renderer, scene, &d->lens, &d->overlay);
}

bool display_show(display *d, const view *scene, const status *text, double *draw_ms) {
    double start = sample_now_ms();
    if (!draw(d, scene, text)) return false;
    glFinish();
    *draw_ms = sample_now_ms() - start;
    SDL_GL_SwapWindow(d->window);

    // The step is left out while it runs: some desktops redraw their panels for every new title.
    char title[128];
    int length =
        snprintf(title, sizeof title, "weft-%s, threads: %" PRIu32, text->name, text->threads);
    if (text->state)
        snprintf(title + length, sizeof title - length, ", %s at step %" PRIu64, text->state,
                 text->step);
    if (strcmp(title, SDL_GetWindowTitle(d->window)) != 0) SDL_SetWindowTitle(d->window, title);
    return true;
}

bool display_write_png(display *d, const view *scene, const status *text, FILE *out) {
    if (!draw(d, scene, text)) return false;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .format = PNG_FORMAT_RGB,
                       .width = d->lens.width,
                       .height = d->lens.height};
    void *pixels = malloc(PNG_IMAGE_SIZE(image));
    if (!pixels) return false;
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, d->lens.width, d->lens.height, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    // A negative stride, because OpenGL's rows run upward.
    bool written = png_image_write_to_stdio(&image, out, false, pixels, -3 * d->lens.width, NULL);
    free(pixels);
    return written;
}
