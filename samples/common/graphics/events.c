// Turns keys and the mouse into camera moves, controls of the frame loop and a sample's input.
#include "window.h"

static const float wheel_doublings = 0.2f;
static const float key_pixels = 400, key_doublings = 1.5f; // in a second

/// False if the key is not one of the viewer's.
static bool press_viewer_key(display *d, const SDL_KeyboardEvent *key, controls *c) {
    switch (key->keysym.sym) {
    case SDLK_ESCAPE: c->quit = true; break;
    case SDLK_SPACE: c->paused ^= !key->repeat; break;
    case SDLK_PERIOD:
        c->paused = true;
        c->steps++;
        break;
    case SDLK_r: c->rewinding = true; break;
    case SDLK_MINUS:
    case SDLK_KP_MINUS: c->threads--; break;
    case SDLK_EQUALS:
    case SDLK_PLUS:
    case SDLK_KP_PLUS: c->threads++; break;
    case SDLK_h:
    case SDLK_F1: d->list_keys ^= !key->repeat; break;
    case SDLK_HOME: d->orbit = (orbit){0}; break;
    default: return false;
    }
    return true;
}

static void handle_key(display *d, const SDL_KeyboardEvent *key, controls *c) {
    bool down = key->type == SDL_KEYDOWN;
    SDL_Keycode code = key->keysym.sym;
    if (down && press_viewer_key(d, key, c)) return;
    if (code < 0 || code >= 128) return;
    c->input.held[code] = down;
    c->input.pressed[code] |= down && !key->repeat;
}

/// Picture pixels in one unit of the mouse's coordinates.
static float density(const display *d) {
    int width;
    SDL_GetWindowSize(d->window, &width, NULL);
    return (float)d->lens.width / SDL_max(width, 1);
}

static void handle(display *d, const view *scene, const SDL_Event *event, controls *c) {
    // In a flat scene the left button is the sample's.
    Uint32 drags = scene->camera.flat ? ~(Uint32)SDL_BUTTON_LMASK : ~(Uint32)0;
    switch (event->type) {
    case SDL_QUIT: c->quit = true; break;
    case SDL_KEYDOWN:
    case SDL_KEYUP: handle_key(d, &event->key, c); break;
    case SDL_MOUSEWHEEL: orbit_zoom(&d->orbit, event->wheel.y * wheel_doublings); break;
    case SDL_MOUSEBUTTONDOWN: c->input.clicked |= event->button.button == SDL_BUTTON_LEFT; break;
    case SDL_MOUSEMOTION:
        if (event->motion.state & drags)
            orbit_drag(&d->orbit, &scene->camera, &d->lens, event->motion.xrel * density(d),
                       event->motion.yrel * density(d));
        break;
    default: break;
    }
}

/// By place on the keyboard, so that WASD is the same four keys in every layout.
static float axis(const Uint8 *down, SDL_Scancode less, SDL_Scancode less_too, SDL_Scancode more,
                  SDL_Scancode more_too) {
    return (float)(down[more] || down[more_too]) - (float)(down[less] || down[less_too]);
}

static void handle_held(display *d, const view *scene, controls *c) {
    const Uint8 *down = SDL_GetKeyboardState(NULL);
    sample_input *input = &c->input;
    c->rewinding |= down[SDL_GetScancodeFromKey(SDLK_r)];
    input->move_x =
        axis(down, SDL_SCANCODE_A, SDL_SCANCODE_LEFT, SDL_SCANCODE_D, SDL_SCANCODE_RIGHT);
    input->move_y = axis(down, SDL_SCANCODE_S, SDL_SCANCODE_DOWN, SDL_SCANCODE_W, SDL_SCANCODE_UP);

    double now = sample_now_ms();
    float seconds = glm_min((float)(now - d->polled_ms) / 1000, 0.25f);
    d->polled_ms = now;
    orbit_zoom(&d->orbit,
               (down[SDL_SCANCODE_PAGEUP] - down[SDL_SCANCODE_PAGEDOWN]) * key_doublings * seconds);
    if (scene->camera.flat) {
        int x, y;
        vec2 aim;
        SDL_GetMouseState(&x, &y);
        lens_from_pixels(&d->lens, x * density(d), y * density(d), aim);
        input->aim_x = aim[0];
        input->aim_y = aim[1];
    } else {
        float pixels = key_pixels * seconds;
        orbit_drag(&d->orbit, &scene->camera, &d->lens, -input->move_x * pixels,
                   input->move_y * pixels);
    }
}

void display_poll(display *d, const view *scene, int wait_ms, controls *c) {
    c->rewinding = false; // a tap between two polls still counts once
    SDL_Event event;
    for (int more = SDL_WaitEventTimeout(&event, wait_ms); more; more = SDL_PollEvent(&event))
        handle(d, scene, &event, c);
    handle_held(d, scene, c);
}
