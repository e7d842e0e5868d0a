// Turns Show messages into things that appear for a moment: areas, numbers and words.
#include "view.h"

enum { FLASH_STEPS = SECONDS(0.4), BANNER_STEPS = SECONDS(1.5) };
enum { SHAKE_STEPS = SECONDS(0.5), TINT_STEPS = SECONDS(0.8) };
// Metres from the player. A huge battle's far flashes would crowd out the near, and numbers
// everywhere would hide the fight.
static const float area_reach = 60, number_reach = 10, shake_reach = 20;

/// A shake weakens with distance, unless its ability is global.
static void ask_for_cast(arena_view *av, flash heard, float distance) {
    const ability *cast = arena_ability(av->arena, heard.show.which);
    if (!cast) return;
    bool global = cast->area == AREA_GLOBAL;
    float shake = cast->shake * (global ? 1 : 1 - distance / shake_reach);
    if (shake > 0)
        director_ask(&av->director, CONTROL_SHAKE, (request){heard.step, SHAKE_STEPS, 0, shake});
    if (global)
        director_ask(&av->director, CONTROL_TINT,
                     (request){heard.step, TINT_STEPS, 0, 0.3f, heard.show});
}

void flashes_listen(weft_world *world, const weft_message *message, void *user) {
    arena_view *av = user;
    flash heard = {*(const Show *)message->data, weft_world_inspect(world).step};
    const Position *ear = weft_peek(world, av->followed, av->arena->position);
    float distance = ear ? vec_length(vec_between(*ear, heard.show.at)) : 0;
    uint32_t kind = heard.show.kind;
    if (kind == SHOW_CAST) ask_for_cast(av, heard, distance);
    if (kind == SHOW_LINE || kind == SHOW_LEVEL)
        director_ask(&av->director, CONTROL_BANNER,
                     (request){heard.step, BANNER_STEPS, kind == SHOW_LEVEL, .cause = heard.show});
    else if (distance < (kind == SHOW_HARM ? number_reach : area_reach))
        av->flashes[av->next_flash++ % FLASHES] = heard;
}

/// From 0 to 1 over `steps`, and then above. One from a future that was rewound is forgotten.
static float age(flash *f, uint64_t now, uint32_t steps) {
    if (f->step > now) f->step = 0;
    return f->step ? (float)(now - f->step) / (float)steps : 2;
}

static view_colour fade(view_colour colour, float opacity) {
    return view_mix(colour & 0xffffff00, colour, opacity);
}

static void draw_cast(view *v, const ability *cast, const Show *show, float t) {
    Vec at = show->at;
    if (cast->area == AREA_CONE) {
        view_sector(v, at.x, at.y, show->direction.x, show->direction.y, cast->radius,
                    cast->half_angle, fade(cast->colour, 0.25f * (1 - t)));
    } else if (cast->area == AREA_CIRCLE) {
        view_disc(v, at.x, at.y, cast->radius, fade(cast->colour, 0.1f * (1 - t)));
        if (cast->radius >= 1)
            view_ring(v, at.x, at.y, cast->radius, 0.08f, fade(cast->colour, 0.6f * (1 - t)));
    } else {
        view_ring(v, at.x, at.y, 0.8f + t, 0.12f, fade(cast->colour, 1 - t));
    }
}

void flashes_draw_areas(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    uint64_t now = weft_world_inspect(world).step;
    for (flash *f = av->flashes; f < av->flashes + FLASHES; f++) {
        float t = age(f, now, FLASH_STEPS);
        if (t >= 1) continue;
        const Show *show = &f->show;
        const ability *cast = arena_ability(av->arena, show->which);
        if (show->kind == SHOW_CAST && cast) draw_cast(v, cast, show, t);
        if (show->kind == SHOW_DEATH)
            view_ring(v, show->at.x, show->at.y, 0.5f + 1.5f * t, 0.25f, fade(0xffffffff, 1 - t));
    }
}

static void draw_banner(const arena_view *av, view *v, const Show *show) {
    Vec at = {av->centre.x, av->centre.y - 22};
    view_rect(v, at.x, at.y, 32, 2.4f, 0x080c12e0);
    if (show->kind == SHOW_LEVEL)
        view_label(v, at.x, at.y, 0xffd54fff, "Level %u", show->which + 1);
    else if (arena_line(show->which))
        view_label(v, at.x, at.y, 0xffd54fff, "Herald: %s", arena_line(show->which));
}

void flashes_draw_words(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    uint64_t now = weft_world_inspect(world).step;
    for (flash *f = av->flashes; f < av->flashes + FLASHES; f++) {
        float t = age(f, now, FLASH_STEPS);
        const Show *show = &f->show;
        if (t >= 1 || show->kind != SHOW_HARM || fabsf(show->amount) < 5) continue;
        view_label(v, show->at.x, show->at.y + 2.2f + t,
                   fade(show->amount > 0 ? 0xffb3a7ff : 0x69f0aeff, 1 - t * t), "%+.0f",
                   -show->amount);
    }
}

void flashes_draw_over(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    uint64_t now = weft_world_inspect(world).step;
    request tint = director_settle(&av->director, CONTROL_TINT, now);
    const ability *cast = arena_ability(av->arena, tint.cause.which);
    if (cast) view_rect(v, av->centre.x, av->centre.y, 400, 400, fade(cast->colour, tint.strength));
    request banner = director_settle(&av->director, CONTROL_BANNER, now);
    if (banner.steps) draw_banner(av, v, &banner.cause);
}
