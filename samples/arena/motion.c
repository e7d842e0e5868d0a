// Walking and tweens. Neither knows of the other, so either may be switched off.
#include "parts.h"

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

bool walk_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "move",
         .terms = {WEFT_WRITE(a->position), WEFT_WRITE(a->heading), WEFT_READ(a->intent),
                   WEFT_READ(a->stats), WEFT_OPTIONAL(WEFT_READ(a->statuses[STATUS_DASHING])),
                   WEFT_READ_SINGLETON(a->game)},
         .each = move},
    };
    return ADD_SYSTEMS(a, world, systems);
}

bool motion_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "tweens",
         .terms = {WEFT_WRITE(a->position), WEFT_WRITE(a->tween)},
         .each = run_tweens},
    };
    return walk_setup(a, world) && ADD_SYSTEMS(a, world, systems);
}
