// The modifiers that zones, items and the world give for as long as they apply.
//
// Each lasts until the next look, so nothing has to notice that a fighter has left a zone or lost
// an item.
#include "parts.h"

enum { AURA_EVERY = 6 }; // steps; too short a wait to feel
enum { INFLUENCES };     // the first term of each system

static void influence(weft_batch *b, weft_entity to, const Modifier *modifier) {
    weft_batch_post(b, INFLUENCES, &(weft_message){.data = modifier, .target = to});
}

typedef struct zone_visit {
    weft_batch *batch;
    Modifier modifier;
} zone_visit;

static void visit_fighter(const target *t, void *user) {
    const zone_visit *v = user;
    if (t->body.kind <= BODY_PLAYER) influence(v->batch, t->entity, &v->modifier);
}

/// Zones of one terrain do not stack. Those of different ones do.
static void apply_zones(weft_batch *b) {
    const Position *positions = WEFT_CONST_COLUMN(b, Position, 1);
    const Zone *zones = WEFT_CONST_COLUMN(b, Zone, 2);
    const Terrain *terrains = WEFT_CONST_COLUMN(b, Terrain, 3);
    for (uint32_t i = 0; i < b->count; i++) {
        uint16_t origin = zones[i].speed_factor > 1 ? TERRAIN_FAST : TERRAIN_SLOW;
        if (terrains) origin = table_terrain(b->user, terrains[i].name, origin);
        Modifier modifier = {b->step + AURA_EVERY, zones[i].speed_factor, origin,
                             STAT_SPEED,           MODIFY_MULTIPLY,       FROM_ZONE};
        nearby_each(b->user, positions[i], zones[i].radius, visit_fighter,
                    &(zone_visit){b, modifier});
    }
}

static void apply_items(weft_batch *b) {
    for (uint32_t i = 0; i < b->count; i++) {
        weft_span span = weft_batch_span(b, 1, i, sizeof(Item));
        const Item *items = span.data;
        for (uint32_t k = 0; k < span.count && k < UINT16_MAX - EQUIPMENT_KINDS; k++)
            influence(b, b->entities[i],
                      &(Modifier){b->step + AURA_EVERY, items[k].amount,
                                  (uint16_t)(EQUIPMENT_KINDS + k), items[k].stat, items[k].op,
                                  FROM_EQUIPMENT});
    }
}

/// They reach those who were not there at the cast too.
static void apply_world(weft_batch *b) {
    const arena *a = b->user;
    weft_span span = weft_lookup_span(b, 1, a->realm, sizeof(Modifier));
    for (uint32_t m = 0; m < span.count; m++) {
        Modifier modifier = ((const Modifier *)span.data)[m];
        // Each of a stack gets an origin of its own, above those of abilities.
        if (modifier.source == FROM_STACK) modifier.origin = (uint16_t)(MAX_ABILITIES + 1 + m);
        modifier.source = FROM_WORLD;
        if (modifier.until > b->step + AURA_EVERY) modifier.until = b->step + AURA_EVERY;
        for (uint32_t i = 0; i < b->count; i++) influence(b, b->entities[i], &modifier);
    }
}

bool aura_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "slow zones",
         .terms = {WEFT_POST(a->influences), WEFT_READ(a->position), WEFT_READ(a->zone),
                   WEFT_OPTIONAL(WEFT_READ(a->terrain)), WEFT_READ_MEMORY(a->grid)},
         .each = apply_zones,
         .every = AURA_EVERY,
         .batch_rows = 64},
        {.name = "items",
         .terms = {WEFT_POST(a->influences), WEFT_READ(a->items), WEFT_WITH(a->modifiers)},
         .each = apply_items,
         .every = AURA_EVERY,
         .disabled = true},
        {.name = "world",
         .terms = {WEFT_POST(a->influences), WEFT_READ_LOOKUP(a->modifiers),
                   WEFT_WITH(a->modifiers), WEFT_WITHOUT(a->world)},
         .each = apply_world,
         .every = AURA_EVERY,
         .disabled = true},
    };
    return ADD_SYSTEMS(a, world, systems);
}
