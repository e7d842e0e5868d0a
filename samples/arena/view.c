// Draws the field, everything on it, and the player's abilities.
#include "view.h"

static const float sight = 24; ///< Metres from the picture's centre to its nearer edges.
static const view_colour team_colours[] = {0x4f9df7ff, 0xf0564fff}, gold = 0xffd54fff;
static const view_colour status_colours[STATUS_KINDS] = {0xff8a30ff, 0x8bd450ff, 0xff5a6eff,
                                                         0x90a4aeff, 0x9be7ffff};

static void list_abilities(const arena *a, weft_batch *b, uint32_t row, view *v) {
    const Mana *mana = &WEFT_CONST_COLUMN(b, Mana, 2)[row];
    weft_span cooldowns = weft_batch_span(b, 4, row, sizeof(Cooldown));
    uint64_t now = weft_world_inspect(b->world).step;
    view_caption(v, "health %.0f, mana %.0f", WEFT_CONST_COLUMN(b, Health, 3)[row].now, mana->now);
    for (uint32_t number = 1; number <= a->ability_count; number++) {
        const ability *entry = arena_ability(a, number);
        if (!entry->key) continue;
        uint64_t wait = 0;
        for (uint32_t i = 0; i < cooldowns.count; i++) {
            const Cooldown *cooldown = (const Cooldown *)cooldowns.data + i;
            if (cooldown->ability == number && cooldown->ready > now) wait = cooldown->ready - now;
        }
        if (mana->level < entry->level)
            view_caption(v, "[%c] %s (level %u)", entry->key, entry->name, entry->level);
        else if (wait)
            view_caption(v, "[%c] %s (%.1f s)", entry->key, entry->name, (double)wait / ARENA_RATE);
        else
            view_caption(v, "[%c] %s%s", entry->key, entry->name,
                         mana->now < entry->mana ? " (no mana)" : "");
    }
}

static void draw_field(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    Game game = {0};
    weft_singleton_get(world, av->arena->game, &game, sizeof game);
    view_caption(v, "level %u", game.level + 1);
    // The camera follows the first player, as far as the field is larger than the picture.
    float slack = fmaxf(game.half_side + 1 - sight, 0);
    for (weft_iter it = weft_query_iter(world, av->players); weft_iter_next(&it);) {
        for (uint32_t i = 0; i < it.batch.count; i++) {
            if (WEFT_CONST_COLUMN(&it.batch, Player, 0)[i].number != 0) continue;
            Vec at = WEFT_CONST_COLUMN(&it.batch, Position, 1)[i];
            av->followed = it.batch.entities[i];
            av->centre =
                (Vec){fmaxf(-slack, fminf(at.x, slack)), fmaxf(-slack, fminf(at.y, slack))};
            list_abilities(av->arena, &it.batch, i, v);
        }
    }
    view_set_camera(
        v, &(view_camera){.flat = true, .centre = {av->centre.x, av->centre.y}, .radius = sight});
    float side = 2 * game.half_side + 1;
    view_rect(v, 0, 0, side + 0.5f, side + 0.5f, 0x46536aff);
    view_rect(v, 0, 0, side, side, 0x1b222dff);
}

static void draw_places(weft_batch *b, view *v, void *user) {
    (void)user;
    const Position *at = WEFT_CONST_COLUMN(b, Position, 0);
    const Zone *zones = WEFT_CONST_COLUMN(b, Zone, 1);
    const Checkpoint *checkpoints = WEFT_CONST_COLUMN(b, Checkpoint, 2);
    for (uint32_t i = 0; zones && i < b->count; i++) {
        view_disc(v, at[i].x, at[i].y, zones[i].radius, 0x3fb8d81c);
        view_ring(v, at[i].x, at[i].y, zones[i].radius, 0.08f, 0x3fb8d860);
        view_ring(v, at[i].x, at[i].y, zones[i].radius * 2 / 3, 0.06f, 0x3fb8d830);
        view_ring(v, at[i].x, at[i].y, zones[i].radius / 3, 0.06f, 0x3fb8d830);
    }
    for (uint32_t i = 0; checkpoints && i < b->count; i++) {
        view_disc(v, at[i].x, at[i].y, checkpoints[i].radius, gold & 0xffffff30);
        view_ring(v, at[i].x, at[i].y, checkpoints[i].radius, 0.25f, gold);
    }
}

static void draw_health(view *v, Vec at, Health health) {
    if (health.now >= health.most) return;
    float width = 1.4f * health.now / health.most;
    view_rect(v, at.x, at.y + 1, 1.4f, 0.2f, 0x000000c0);
    view_rect(v, at.x - 0.7f + width / 2, at.y + 1, width, 0.2f, 0x7ee08aff);
}

static void draw_crate(view *v, Vec at) {
    view_rect(v, at.x, at.y, 1.1f, 1.1f, 0x6b4c2eff);
    view_rect(v, at.x, at.y, 0.8f, 0.8f, 0x9c7248ff);
}

static void draw_fighter(view *v, Vec at, Heading heading, Body body, bool invisible) {
    view_colour colour = body.kind == BODY_HERALD ? gold : team_colours[body.team % 2];
    view_colour veil = invisible ? 0xffffff38 : 0xffffffff;
    if (body.kind == BODY_PLAYER) view_ring(v, at.x, at.y, 0.95f, 0.2f, 0xffffffff);
    view_disc(v, at.x, at.y, 0.7f, colour & veil);
    view_arrow(v, at.x, at.y, heading.x, heading.y, 0.5f, 0x10151dff & veil);
}

enum { POSITION, BODY, HEADING, HEALTH, FIRST_STATUS };

static void draw_bodies(weft_batch *b, view *v, void *user) {
    (void)user;
    const Position *at = WEFT_CONST_COLUMN(b, Position, POSITION);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, BODY);
    const Heading *headings = WEFT_CONST_COLUMN(b, Heading, HEADING);
    const Health *healths = WEFT_CONST_COLUMN(b, Health, HEALTH);
    bool invisible = WEFT_CONST_COLUMN(b, Status, FIRST_STATUS + STATUS_INVISIBLE) != NULL;
    for (uint32_t i = 0; i < b->count; i++) {
        if (headings)
            draw_fighter(v, at[i], headings[i], bodies[i], invisible);
        else
            draw_crate(v, at[i]);
        if (healths) draw_health(v, at[i], healths[i]);
    }
    // A row of dots above the health bar.
    float x = -0.5f;
    for (uint32_t kind = 0; kind < STATUS_KINDS; kind++) {
        if (!WEFT_CONST_COLUMN(b, Status, FIRST_STATUS + kind)) continue;
        for (uint32_t i = 0; i < b->count; i++)
            view_disc(v, at[i].x + x, at[i].y + 1.4f, 0.22f, status_colours[kind]);
        x += 0.5f;
    }
}

/// A spark that is still to go off shows how far it will reach.
static void draw_sparks(weft_batch *b, view *v, void *user) {
    const arena_view *av = user;
    const Position *at = WEFT_CONST_COLUMN(b, Position, 0);
    const Spark *sparks = WEFT_CONST_COLUMN(b, Spark, 1);
    bool casting = WEFT_CONST_COLUMN(b, Casting, 2) != NULL;
    for (uint32_t i = 0; i < b->count; i++) {
        const ability *entry = arena_ability(av->arena, sparks[i].ability);
        if (!entry) continue;
        view_disc(v, at[i].x, at[i].y, 0.15f + entry->radius / 6, entry->colour);
        if (casting)
            view_ring(v, at[i].x, at[i].y, entry->radius, 0.06f, entry->colour & 0xffffff70);
    }
}

bool arena_view_add(arena_view *av, const arena *a, weft_world *world, view *v) {
    av->arena = a;
    av->players = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(a->player), WEFT_READ(a->position),
                                            WEFT_READ(a->mana), WEFT_READ(a->health),
                                            WEFT_READ(a->cooldowns)}});
    view_system_desc bodies = {.name = "draw bodies",
                               .terms = {[POSITION] = WEFT_READ(a->position),
                                         [BODY] = WEFT_READ(a->body),
                                         [HEADING] = WEFT_OPTIONAL(WEFT_READ(a->heading)),
                                         [HEALTH] = WEFT_OPTIONAL(WEFT_READ(a->health)),
                                         [FIRST_STATUS + STATUS_KINDS] = WEFT_WITHOUT(a->spark)},
                               .each = draw_bodies};
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        bodies.terms[FIRST_STATUS + kind] = WEFT_OPTIONAL(WEFT_READ(a->statuses[kind]));
    const view_system_desc systems[] = {
        {.name = "draw field", .once = draw_field, .user = av},
        {.name = "draw places",
         .terms = {WEFT_READ(a->position), WEFT_ANY(WEFT_READ(a->zone)),
                   WEFT_ANY(WEFT_READ(a->checkpoint))},
         .each = draw_places},
        {.name = "draw areas", .once = flashes_draw_areas, .user = av},
        bodies,
        {.name = "draw sparks",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->spark),
                   WEFT_OPTIONAL(WEFT_READ(a->casting))},
         .each = draw_sparks,
         .user = av},
        {.name = "draw words", .once = flashes_draw_words, .user = av},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        if (!view_add_system(v, &systems[i])) return false;
    weft_iter players = weft_query_iter(world, av->players);
    if (weft_iter_next(&players)) av->followed = players.batch.entities[0];
    return av->players.id &&
           weft_listener_add(world, &(weft_listener_desc){a->shows, flashes_listen, av}).id;
}
