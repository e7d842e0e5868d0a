// Draws the field, everything on it, and the player's abilities.
#include "view.h"

#include <stdio.h>

static const float sight = 24; ///< Metres from the picture's centre to its nearer edges.
static const view_colour team_colours[] = {0x4f9df7ff, 0xf0564fff}, gold = 0xffd54fff;
static const view_colour status_colours[STATUS_KINDS] = {0xff8a30ff, 0x8bd450ff, 0xff5a6eff,
                                                         0x90a4aeff, 0x9be7ffff, 0xc5cae9ff};

enum { OWN_MANA, OWN_HEALTH, OWN_COOLDOWNS, OWN_GOLD };

/// A line of the list, with what keeps the player from casting it, or else what it asks for.
static void list_ability(view *v, const ability *entry, uint64_t wait, Mana mana, uint32_t purse) {
    char note[64] = "";
    if (mana.level < entry->level)
        snprintf(note, sizeof note, "(level %u)", entry->level);
    else if (wait)
        snprintf(note, sizeof note, "(%.1f s)", (double)wait / ARENA_RATE);
    else if (mana.now < entry->mana || purse < entry->gold)
        snprintf(note, sizeof note, "(no %s)", purse < entry->gold ? "gold" : "mana");
    else if (entry->needs_item[0])
        snprintf(note, sizeof note, "(with %s)", entry->needs_item);
    else if (entry->needs_zone[0])
        snprintf(note, sizeof note, "(in %s)", entry->needs_zone);
    else if (entry->health > 0)
        snprintf(note, sizeof note, "(%.0f health)", entry->health);
    view_caption(v, "[%c] %s %s", entry->key, entry->name, note);
}

static void list_abilities(const arena *a, weft_batch *b, uint32_t row, view *v) {
    Mana mana = WEFT_CONST_COLUMN(b, Mana, OWN_MANA)[row];
    const Gold *purses = WEFT_CONST_COLUMN(b, Gold, OWN_GOLD);
    weft_span cooldowns = weft_batch_span(b, OWN_COOLDOWNS, row, sizeof(Cooldown));
    uint64_t now = b->step;
    view_caption(v, "health %.0f, mana %.0f", WEFT_CONST_COLUMN(b, Health, OWN_HEALTH)[row].now,
                 mana.now);
    if (purses) view_caption(v, "gold %u", purses[row].amount);
    for (uint32_t number = 1; number <= a->ability_count; number++) {
        const ability *entry = arena_ability(a, number);
        uint64_t wait = 0;
        for (uint32_t i = 0; i < cooldowns.count; i++) {
            const Cooldown *cooldown = (const Cooldown *)cooldowns.data + i;
            if (cooldown->ability == number && cooldown->ready > now) wait = cooldown->ready - now;
        }
        if (entry->key) list_ability(v, entry, wait, mana, purses ? purses[row].amount : 0);
    }
}

static void draw_player(weft_batch *b, view *v, void *user) {
    const arena_view *av = user;
    for (uint32_t i = 0; i < b->count; i++)
        if (b->entities[i].id == av->followed.id) list_abilities(av->arena, b, i, v);
}

/// The camera follows the player with the lowest number. A client knows only its own.
static void draw_field(weft_world *world, view *v, void *user) {
    arena_view *av = user;
    const arena *a = av->arena;
    uint64_t lowest = UINT64_MAX;
    weft_entity next = WEFT_NO_ENTITY;
    for (weft_iter it = weft_query_iter(world, av->players); weft_iter_next(&it);) {
        const Player *players = WEFT_CONST_COLUMN(&it.batch, Player, 0);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            // Of several figures, it keeps to the one that it has.
            uint64_t rank =
                2 * (uint64_t)players[i].number + (it.batch.entities[i].id != av->followed.id);
            if (rank >= lowest) continue;
            lowest = rank;
            next = it.batch.entities[i];
        }
    }
    av->followed = next;
    Game game = {0};
    weft_singleton_get(world, a->game, &game, sizeof game);
    view_caption(v, "level %u", game.level + 1);
    // It moves only as far as the field is larger than the picture.
    const Position *at = weft_peek(world, av->followed, a->position);
    float slack = fmaxf(game.half_side + 1 - sight, 0);
    if (at) av->centre = (Vec){keep_within(at->x, slack), keep_within(at->y, slack)};
    uint64_t now = weft_world_inspect(world).step;
    float shake = director_settle(&av->director, CONTROL_SHAKE, now).strength;
    float turn = 2.4f * (float)(now % 1024); // radians; no two steps in a row are alike
    Vec eye = vec_along(av->centre, (Vec){cosf(turn), sinf(turn)}, shake);
    view_set_camera(v, &(view_camera){.flat = true, .centre = {eye.x, eye.y}, .radius = sight});
    float side = 2 * game.half_side + 1;
    view_rect(v, 0, 0, side + 0.5f, side + 0.5f, 0x46536aff);
    view_rect(v, 0, 0, side, side, 0x1b222dff);
}

static void draw_zone(view *v, Vec at, Zone zone, const Terrain *terrain) {
    view_colour colour = terrain ? 0x69f0ae00 : zone.speed_factor > 1 ? 0xffee5800 : 0x3fb8d800;
    view_disc(v, at.x, at.y, zone.radius, colour | 0x1c);
    view_ring(v, at.x, at.y, zone.radius, 0.08f, colour | 0x60);
    view_ring(v, at.x, at.y, zone.radius * 2 / 3, 0.06f, colour | 0x30);
    view_ring(v, at.x, at.y, zone.radius / 3, 0.06f, colour | 0x30);
    if (terrain) view_label(v, at.x, at.y, colour | 0xc0, "%.*s", NAME_SIZE, terrain->name);
}

static void draw_places(weft_batch *b, view *v, void *user) {
    (void)user;
    const Position *at = WEFT_CONST_COLUMN(b, Position, 0);
    const Zone *zones = WEFT_CONST_COLUMN(b, Zone, 1);
    const Checkpoint *checkpoints = WEFT_CONST_COLUMN(b, Checkpoint, 2);
    const Terrain *terrains = WEFT_CONST_COLUMN(b, Terrain, 3);
    for (uint32_t i = 0; zones && i < b->count; i++)
        draw_zone(v, at[i], zones[i], terrains ? &terrains[i] : NULL);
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

/// A pillar if it is solid, a crate if it can be broken, and otherwise hay.
static void draw_prop(view *v, Vec at, float radius, bool breakable) {
    if (radius > 0) {
        view_disc(v, at.x, at.y, radius, 0x46536aff);
        view_disc(v, at.x, at.y, 0.75f * radius, 0x5d6c87ff);
        return;
    }
    view_rect(v, at.x, at.y, 1.1f, 1.1f, breakable ? 0x6b4c2eff : 0x8f7a2aff);
    view_rect(v, at.x, at.y, 0.8f, 0.8f, breakable ? 0x9c7248ff : 0xc9b04aff);
}

/// What is neither a fighter nor a prop.
static void draw_thing(view *v, Vec at, Body body) {
    if (body.kind == BODY_CORPSE) {
        view_colour colour = team_colours[body.team % 2] & 0xffffff70;
        view_line(v, at.x - 0.4f, at.y - 0.4f, at.x + 0.4f, at.y + 0.4f, 0.2f, colour);
        view_line(v, at.x - 0.4f, at.y + 0.4f, at.x + 0.4f, at.y - 0.4f, 0.2f, colour);
        return;
    }
    view_colour colour = body.kind == BODY_ITEM ? gold : 0xb46bffff;
    float radius = body.kind == BODY_ITEM ? 0.3f : 0.6f;
    view_disc(v, at.x, at.y, 2 * radius, colour & 0xffffff30);
    view_disc(v, at.x, at.y, radius, colour);
}

static void draw_fighter(view *v, Vec at, Heading heading, Body body, float radius,
                         bool invisible) {
    view_colour colour = body.kind == BODY_HERALD ? gold : team_colours[body.team % 2];
    view_colour veil = invisible ? 0xffffff38 : 0xffffffff;
    view_disc(v, at.x, at.y, radius, colour & veil);
    view_arrow(v, at.x, at.y, heading.x, heading.y, radius / 1.4f, 0x10151dff & veil);
}

enum { POSITION, BODY, HEADING, HEALTH, SOLID, FIRST_STATUS };

static void draw_bodies(weft_batch *b, view *v, void *user) {
    const arena_view *av = user;
    const Position *at = WEFT_CONST_COLUMN(b, Position, POSITION);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, BODY);
    const Heading *headings = WEFT_CONST_COLUMN(b, Heading, HEADING);
    const Health *healths = WEFT_CONST_COLUMN(b, Health, HEALTH);
    bool invisible = WEFT_CONST_COLUMN(b, Status, FIRST_STATUS + STATUS_INVISIBLE) != NULL;
    const Solid *solids = WEFT_CONST_COLUMN(b, Solid, SOLID);
    for (uint32_t i = 0; i < b->count; i++) {
        uint8_t kind = bodies[i].kind;
        if (kind == BODY_PLAYER)
            view_ring(v, at[i].x, at[i].y, 0.95f, 0.2f,
                      b->entities[i].id == av->followed.id ? 0xffffffff : 0xffffff50);
        if (kind == BODY_PROP)
            draw_prop(v, at[i], solids ? solids[i].radius : 0, healths != NULL);
        else if (kind <= BODY_PLAYER || kind == BODY_HERALD)
            draw_fighter(v, at[i], headings ? headings[i] : (Vec){1, 0}, bodies[i],
                         solids ? solids[i].radius : 0.7f, invisible);
        else
            draw_thing(v, at[i], bodies[i]);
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
        world, &(weft_query_desc){.terms = {WEFT_READ(a->player), WEFT_WITH(a->position)}});
    view_system_desc bodies = {.name = "draw bodies",
                               .terms = {[POSITION] = WEFT_READ(a->position),
                                         [BODY] = WEFT_READ(a->body),
                                         [HEADING] = WEFT_OPTIONAL(WEFT_READ(a->heading)),
                                         [HEALTH] = WEFT_OPTIONAL(WEFT_READ(a->health)),
                                         [SOLID] = WEFT_OPTIONAL(WEFT_READ(a->solid)),
                                         [FIRST_STATUS + STATUS_KINDS] = WEFT_WITHOUT(a->spark)},
                               .each = draw_bodies,
                               .user = av};
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        bodies.terms[FIRST_STATUS + kind] = WEFT_OPTIONAL(WEFT_READ(a->statuses[kind]));
    const view_system_desc systems[] = {
        {.name = "draw field", .once = draw_field, .user = av},
        {.name = "draw player",
         .terms = {WEFT_READ(a->mana), WEFT_READ(a->health), WEFT_READ(a->cooldowns),
                   WEFT_OPTIONAL(WEFT_READ(a->gold)), WEFT_WITH(a->player)},
         .each = draw_player,
         .user = av},
        {.name = "draw places",
         .terms = {WEFT_READ(a->position), WEFT_ANY(WEFT_READ(a->zone)),
                   WEFT_ANY(WEFT_READ(a->checkpoint)), WEFT_OPTIONAL(WEFT_READ(a->terrain))},
         .each = draw_places},
        {.name = "draw areas", .once = flashes_draw_areas, .user = av},
        bodies,
        {.name = "draw sparks",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->spark),
                   WEFT_OPTIONAL(WEFT_READ(a->casting))},
         .each = draw_sparks,
         .user = av},
        {.name = "draw words", .once = flashes_draw_words, .user = av},
        {.name = "draw over all", .once = flashes_draw_over, .user = av},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++)
        if (!view_add_system(v, &systems[i])) return false;
    weft_iter players = weft_query_iter(world, av->players);
    if (weft_iter_next(&players)) av->followed = players.batch.entities[0];
    return av->players.id &&
           weft_listener_add(world, &(weft_listener_desc){a->shows, flashes_listen, av}).id &&
           weft_listener_add(world, &(weft_listener_desc){a->news, flashes_listen, av}).id;
}
