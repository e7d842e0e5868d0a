// Finds the targets in an ability's area, and sends each of its effects to them.
//
// A caster never writes to a target. It posts and defers, so all casts can run in parallel.
#include "parts.h"

#include <string.h>
#include <weft/math.h>

/// One cast, as it takes effect.
typedef struct release {
    weft_batch *batch;
    const arena *arena;
    const ability *ability;
    const ability_links *links;
    Recast cast;
    weft_entity caster;
    uint8_t team;
    float power;
    Vec centre, direction;
    float least_cosine; ///< Of a cone.
} release;

static void kill_outright(const release *r, weft_entity to) {
    weft_batch *b = r->batch;
    if (weft_has(b->world, to, r->arena->health))
        weft_batch_post(b, CAST_HARMS, &(weft_message){.data = &(Harm){INFINITY}, .target = to});
    else if (to.id != r->arena->realm.id)
        weft_defer_destroy(b->commands, to);
}

static void give_trigger(const release *r, const ability_effect *effect, weft_entity to) {
    Trigger trigger = {.until = r->batch->step + effect->steps,
                       .reach = effect->amount,
                       .every = effect->count,
                       .event = (uint8_t)effect->event,
                       .during = STATUS_KINDS};
    memcpy(trigger.ability, effect->ability, NAME_SIZE);
    weft_defer_append(r->batch->commands, to, r->arena->triggers, &trigger, sizeof trigger);
}

/// One of the effects that have a target. They hold from the next step on.
static void apply(const release *r, uint32_t e, weft_entity to) {
    weft_batch *b = r->batch;
    const ability_effect *effect = &r->ability->effects[e];
    uint64_t until = b->step + effect->steps;
    if (effect->kind == EFFECT_DAMAGE || effect->kind == EFFECT_HEAL) {
        Harm harm = {r->power * (effect->kind == EFFECT_HEAL ? -effect->amount : effect->amount)};
        weft_batch_post(b, CAST_HARMS, &(weft_message){.data = &harm, .target = to});
    } else if (effect->kind == EFFECT_STATUS) {
        WEFT_DEFER_SET(b->commands, to, r->arena->statuses[effect->status],
                       &(Status){r->caster, until, effect->amount});
    } else if (effect->kind == EFFECT_MODIFIER) {
        Modifier modifier = {
            until,        effect->amount, (uint16_t)r->cast.ability,
            effect->stat, effect->op,     effect->stacks ? FROM_STACK : FROM_ABILITY};
        weft_batch_post(b, CAST_INFLUENCES, &(weft_message){.data = &modifier, .target = to});
    } else if (effect->kind == EFFECT_KILL) {
        kill_outright(r, to);
    } else if (effect->kind == EFFECT_TRIGGER) {
        give_trigger(r, effect, to);
    } else if (effect->kind == EFFECT_TAKE) {
        Taking taking = {r->caster, r->links->abilities[e]};
        weft_batch_post(b, CAST_TAKINGS, &(weft_message){.data = &taking, .target = to});
    }
}

static void hit(const release *r, weft_entity to) {
    for (uint32_t e = 0; to.id && e < r->links->effect_count; e++)
        if (!r->ability->effects[e].on_caster) apply(r, e, to);
}

static bool can_hit(const target *t, void *user) {
    const release *r = user;
    return r->ability->hits & target_relation(t, r->caster, r->team);
}

static void consider(const target *t, void *user) {
    release *r = user;
    if (!can_hit(t, r)) return;
    float ahead = t->offset.x * r->direction.x + t->offset.y * r->direction.y;
    if (r->ability->area != AREA_CONE || ahead >= r->least_cosine * sqrtf(t->distance_squared))
        hit(r, t->entity);
}

static void hit_area(release *r, weft_entity touched) {
    const arena *a = r->arena;
    area_kind area = r->ability->area;
    float radius = area == AREA_GLOBAL ? INFINITY : r->ability->radius;
    if (area == AREA_CONE) r->least_cosine = weft_cos(r->ability->half_angle);
    if (r->ability->hits & HITS_WORLD) hit(r, a->realm);
    if (area == AREA_SELF || area == AREA_TOUCHED)
        hit(r, area == AREA_SELF ? r->caster : touched);
    else if (area == AREA_POINT)
        hit(r, nearby_nearest_of_all(a, r->centre, radius, can_hit, r).entity);
    else if (r->ability->hits & ~(uint32_t)HITS_WORLD)
        nearby_each_of_all(a, r->centre, radius, consider, r);
}

/// One of `count` directions, evenly spread from that of the cast.
static Vec fan(const release *r, uint32_t i, uint32_t count) {
    float angle = 2 * (float)M_PI * (float)i / (float)count;
    float c = weft_cos(angle), s = weft_sin(angle);
    return (Vec){r->direction.x * c - r->direction.y * s, r->direction.x * s + r->direction.y * c};
}

/// Sparks are casters in their own right, with their maker's team and power.
static void spawn_sparks(const release *r, const ability_effect *effect, uint32_t number) {
    const arena *a = r->arena;
    uint64_t now = r->batch->step;
    Stats stats = {{[STAT_SPEED] = effect->amount, [STAT_POWER] = r->power}};
    for (uint32_t i = 0; i < effect->count; i++) {
        Vec way = fan(r, i, effect->count);
        Casting casting = {now + arena_ability(a, number)->cast_time,
                           vec_along(r->centre, way, 1000), number};
        WEFT_DEFER_CREATE(r->batch->commands, {a->position, &r->centre}, {a->heading, &way},
                          {a->body, &(Body){BODY_SPARK, r->team}}, {a->intent, &(Intent){way}},
                          {a->stats, &stats}, {a->casting, &casting},
                          {a->spark, &(Spark){now + effect->steps, number}});
    }
}

static void cast_again(const release *r, const ability_effect *effect, uint32_t number) {
    if (r->cast.repeats >= effect->count) return;
    weft_batch_post(r->batch, CAST_RECASTS,
                    &(weft_message){.data = &(Recast){r->cast.aim, number, r->cast.repeats + 1},
                                    .target = r->caster,
                                    .step = r->batch->step + effect->steps});
}

static void summon(const release *r, const ability_effect *effect, uint8_t kind) {
    const arena *a = r->arena;
    Summoned summoned = {r->caster, effect->steps ? r->batch->step + effect->steps : UINT64_MAX};
    Body body = {kind, r->team};
    for (uint32_t i = 0; i < effect->count; i++) {
        Vec way = fan(r, i, effect->count), at = vec_along(r->centre, way, effect->amount);
        Intent intent = {way, vec_along(at, way, 1000)};
        weft_value with[4] = {{a->position, &at}, {a->summoned, &summoned}};
        uint32_t count = 2;
        if (kind != BODY_KINDS) with[count++] = (weft_value){a->body, &body};
        if (effect->launched) with[count++] = (weft_value){a->intent, &intent};
        weft_spawn_desc desc = {1, effect->prefab, .with_list = with, .with_count = count};
        weft_defer_spawn(r->batch->commands, &desc, NULL);
    }
}

void effects_release(weft_batch *b, uint32_t row, Recast cast, weft_entity touched) {
    const arena *a = b->user;
    const ability *entry = arena_ability(a, cast.ability);
    if (!entry) return;
    // The holder of a trigger may lack any of these.
    const Position *positions = WEFT_CONST_COLUMN(b, Position, CAST_POSITION);
    const Heading *headings = WEFT_CONST_COLUMN(b, Heading, CAST_HEADING);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, CAST_BODY);
    const Stats *stats = WEFT_CONST_COLUMN(b, Stats, CAST_STATS);
    Position from = positions ? positions[row] : (Vec){0};
    Vec aim = vec_between(from, cast.aim);
    Vec direction = vec_unit(aim, headings ? headings[row] : (Vec){1, 0});
    float distance = vec_length(aim) < entry->range ? vec_length(aim) : entry->range;
    release r = {.batch = b,
                 .arena = a,
                 .ability = entry,
                 .links = &a->links[cast.ability - 1],
                 .cast = cast,
                 .caster = b->entities[row],
                 .team = bodies ? bodies[row].team : 0,
                 .power = stats ? stats[row].values[STAT_POWER] : 1,
                 .centre = entry->area == AREA_CONE ? from : vec_along(from, direction, distance),
                 .direction = direction};
    hit_area(&r, touched);
    for (uint32_t e = 0; e < r.links->effect_count; e++) {
        const ability_effect *effect = &entry->effects[e];
        if (effect->on_caster) apply(&r, e, r.caster);
        if (effect->kind == EFFECT_SPAWN) spawn_sparks(&r, effect, r.links->abilities[e]);
        if (effect->kind == EFFECT_CAST_AGAIN) cast_again(&r, effect, r.links->abilities[e]);
        if (effect->kind == EFFECT_SUMMON) summon(&r, effect, r.links->bodies[e]);
    }
    weft_batch_post(b, entry->area == AREA_GLOBAL ? CAST_NEWS : CAST_SHOWS,
                    &(weft_message){.data = &(Show){SHOW_CAST, cast.ability, r.centre, direction}});
}

weft_system_desc effects_system(const arena *a, const char *name, weft_batch_fn *each,
                                weft_term own) {
    return (weft_system_desc){.name = name,
                              .terms = {[CAST_POSITION] = WEFT_READ(a->position),
                                        [CAST_HEADING] = WEFT_READ(a->heading),
                                        [CAST_BODY] = WEFT_READ(a->body),
                                        [CAST_STATS] = WEFT_READ(a->stats),
                                        [CAST_HARMS] = WEFT_POST(a->harms),
                                        [CAST_INFLUENCES] = WEFT_POST(a->influences),
                                        [CAST_RECASTS] = WEFT_POST(a->recasts),
                                        [CAST_TAKINGS] = WEFT_POST(a->takings),
                                        [CAST_SHOWS] = WEFT_POST(a->shows),
                                        [CAST_NEWS] = WEFT_POST(a->news),
                                        [CAST_GRID] = WEFT_READ_MEMORY(a->grid),
                                        [CAST_TERMS] = own},
                              .batch_rows = 256, // an effect searches the grid
                              .each = each};
}
