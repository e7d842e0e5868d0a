// Turns Show messages into things that appear for a moment: areas, numbers and words.
#include "view.h"

enum { FLASH_STEPS = SECONDS(0.4), BANNER_STEPS = SECONDS(1.5) };
static const float earshot = 60; // keeps a huge battle's far flashes from crowding out the near

void flashes_listen(weft_world *world, const weft_message *message, void *user) {
    arena_view *av = user;
    flash heard = {*(const Show *)message->data, weft_world_inspect(world).step};
    const Position *ear = weft_peek(world, av->followed, av->arena->position);
    if (heard.show.kind == SHOW_LINE || heard.show.kind == SHOW_LEVEL)
        av->banner = heard;
    else if (!ear || vec_length(vec_between(*ear, heard.show.at)) < earshot)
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
    if (cast->area == AREA_CONE)
        view_sector(v, at.x, at.y, show->direction.x, show->direction.y, cast->radius,
                    cast->half_angle, fade(cast->colour, 0.3f * (1 - t)));
    else if (cast->area == AREA_CIRCLE)
        view_disc(v, at.x, at.y, cast->radius, fade(cast->colour, 0.3f * (1 - t)));
    else
        view_ring(v, at.x, at.y, 0.6f + t, 0.12f, fade(cast->colour, 1 - t));
}

static void draw_flash(const arena_view *av, view *v, const Show *show, float t) {
    Vec at = show->at;
    const ability *cast = arena_ability(av->arena, show->which);
    if (show->kind == SHOW_CAST && cast) draw_cast(v, cast, show, t);
    if (show->kind == SHOW_DEATH)
        view_ring(v, at.x, at.y, 0.5f + 1.5f * t, 0.25f, fade(0xffffffff, 1 - t));
    if (show->kind == SHOW_HARM && fabsf(show->amount) >= 5)
        view_label(v, at.x, at.y + 1.3f + t,
                   fade(show->amount > 0 ? 0xffb3a7ff : 0x69f0aeff, 1 - t * t), "%+.0f",
                   -show->amount);
}

void flashes_draw(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    uint64_t now = weft_world_inspect(world).step;
    for (flash *f = av->flashes; f < av->flashes + FLASHES; f++) {
        float t = age(f, now, FLASH_STEPS);
        if (t < 1) draw_flash(av, v, &f->show, t);
    }
    if (age(&av->banner, now, BANNER_STEPS) >= 1) return;
    const Show *show = &av->banner.show;
    Vec at = {av->centre.x, av->centre.y + 14};
    if (show->kind == SHOW_LEVEL)
        view_label(v, at.x, at.y, 0xffd54fff, "Level %u", show->which + 1);
    else if (arena_line(show->which))
        view_label(v, at.x, at.y, 0xffd54fff, "Herald: %s", arena_line(show->which));
}
