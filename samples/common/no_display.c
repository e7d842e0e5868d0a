// The display of a build without the graphics packages: it never opens.
#include "display.h"

display *display_open(const display_desc *desc, char reason[DISPLAY_REASON]) {
    (void)desc;
    snprintf(reason, DISPLAY_REASON,
             "this build has no graphics, which need SDL2, libepoxy, cglm and libpng (on Debian: "
             "libsdl2-dev libepoxy-dev libcglm-dev libpng-dev libegl1 libgl1-mesa-dri)");
    return NULL;
}

void display_close(display *d) {
    (void)d;
}

void display_poll(display *d, const view *scene, int wait_ms, controls *c) {
    (void)d, (void)scene, (void)wait_ms;
    c->quit = true;
}

bool display_show(display *d, const view *scene, const status *text, double *draw_ms) {
    (void)d, (void)scene, (void)text, (void)draw_ms;
    return false;
}

bool display_write_png(display *d, const view *scene, const status *text, FILE *out) {
    (void)d, (void)scene, (void)text, (void)out;
    return false;
}
