// Walking, slow zones and tweens. None knows of the others, so any may be switched off.
#include "parts.h"

enum { ZONE_EVERY = 6 }; // steps; too short a wait to feel

static float keep_within(float value, float limit) {
    return value > limit ? limit : value > -limit ? value : -limit;
}

static void move(weft_batch *b) {
    Position *positions = WEFT_COLUMN(b, Position, 0);
    Heading *headings = WEFT_COLUMN(b, Heading, 1);
    const Intent *intents = WEFT_CONST_COLUMN(b, Intent, 2);
    const Stats *stats = WEFT_CONST_COLUMN(b, Stats, 3);
    bool dashing = WEFT_CONST_COLUMN(b, Status, 4) != NULL;
    float limit = WEFT_CONST_SINGLETON(b, Game, 5)->half_side;
    for (uint32_t i = 0; i < b->count; i++) {
        Vec way = dashing ? headings[i] : intents[i].move;
        Vec to = vec_along(positions[i], way, stats[i].values[STAT_SPEED] * b->dt);
        positions[i] = (Vec){keep_within(to.x, limit), keep_within(to.y, limit)};
        headings[i] = vec_unit(way, headings[i]);
    }
}

typedef struct slowing {
    weft_batch *batch;
    Modifier modifier;
} slowing;

static void slow(const target *t, void *user) {
    const slowing *s = user;
    if (t->body.kind == BODY_PROP) return;
    weft_batch_post(s->batch, 2, &(weft_message){.data = &s->modifier, .target = t->entity});
}

/// The modifier lasts until the next look, so nothing has to notice that a fighter has left.
static void slow_in_zones(weft_batch *b) {
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 0);
    const Zone *zones = WEFT_CONST_COLUMN(b, Zone, 1);
    for (uint32_t i = 0; i < b->count; i++) {
        Modifier modifier = {b->step + ZONE_EVERY, zones[i].speed_factor, 0,
                             STAT_SPEED,           MODIFY_MULTIPLY,       FROM_ZONE};
        nearby_each(b->user, positions[i], zones[i].radius, slow, &(slowing){b, modifier});
    }
}

static void run_tweens(weft_batch *b) {
    const arena *a = b->user;
    Position *positions = WEFT_COLUMN(b, Position, 0);
    Tween *tweens = WEFT_COLUMN(b, Tween, 1);
    for (uint32_t i = 0; i < b->count; i++) {
        Tween *tween = &tweens[i];
        if (++tween->elapsed < tween->steps) {
            float t = (float)tween->elapsed / (float)tween->steps;
            positions[i] =
                vec_along(tween->from, vec_between(tween->from, tween->to), t * t * (3 - 2 * t));
            continue;
        }
        positions[i] = tween->to;
        if (tween->bounces)
            *tween = (Tween){tween->to, tween->from, tween->steps, .bounces = true};
        else
            weft_defer_remove(b->commands, b->entities[i], a->tween);
    }
}

bool motion_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "slow zones",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->zone), WEFT_POST(a->influences),
                   WEFT_READ_MEMORY(a->grid)},
         .each = slow_in_zones,
         .every = ZONE_EVERY,
         .batch_rows = 64},
        {.name = "move",
         .terms = {WEFT_WRITE(a->position), WEFT_WRITE(a->heading), WEFT_READ(a->intent),
                   WEFT_READ(a->stats), WEFT_OPTIONAL(WEFT_READ(a->statuses[STATUS_DASHING])),
                   WEFT_READ_SINGLETON(a->game)},
         .each = move},
        {.name = "tweens",
         .terms = {WEFT_WRITE(a->position), WEFT_WRITE(a->tween)},
         .each = run_tweens},
    };
    return ADD_SYSTEMS(a, world, systems);
}
