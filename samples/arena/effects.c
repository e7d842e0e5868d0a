// Finds the targets in an ability's area, and sends each of its effects to them.
//
// A caster never writes to a target. It posts and defers, so all casts can run in parallel.
#include "parts.h"

#include <weft/math.h>

/// One cast, as it takes effect.
typedef struct release {
    weft_batch *batch;
    const arena *arena;
    const ability *ability;
    Recast cast;
    weft_entity caster;
    uint8_t team;
    float power;
    Vec centre, direction;
    float least_cosine; ///< Of a cone.
} release;

/// One of the effects that have a target. They hold from the next step on.
static void apply(const release *r, const ability_effect *effect, weft_entity to) {
    weft_batch *b = r->batch;
    uint64_t until = b->step + effect->steps;
    if (effect->kind == EFFECT_STATUS) {
        WEFT_DEFER_SET(b->commands, to, r->arena->statuses[effect->status],
                       &(Status){r->caster, until, effect->amount});
    } else if (effect->kind == EFFECT_MODIFIER) {
        Modifier modifier = {until,        effect->amount, (uint16_t)r->cast.ability,
                             effect->stat, effect->op,     FROM_ABILITY};
        weft_batch_post(b, CAST_INFLUENCES, &(weft_message){.data = &modifier, .target = to});
    } else if (effect->kind == EFFECT_DAMAGE || effect->kind == EFFECT_HEAL) {
        Harm harm = {r->power * (effect->kind == EFFECT_HEAL ? -effect->amount : effect->amount)};
        weft_batch_post(b, CAST_HARMS, &(weft_message){.data = &harm, .target = to});
    }
}

static void hit(const release *r, weft_entity to) {
    for (int e = 0; e < ABILITY_EFFECTS; e++)
        if (!r->ability->effects[e].on_caster) apply(r, &r->ability->effects[e], to);
}

static uint32_t relation(const release *r, const target *t) {
    if (t->entity.id == r->caster.id) return HITS_SELF;
    if (t->body.kind == BODY_PROP) return HITS_PROPS;
    return t->body.team == r->team ? HITS_ALLIES : HITS_ENEMIES;
}

static bool can_hit(const target *t, void *user) {
    const release *r = user;
    return r->ability->hits & relation(r, t);
}

static void consider(const target *t, void *user) {
    release *r = user;
    if (!can_hit(t, r)) return;
    float ahead = t->offset.x * r->direction.x + t->offset.y * r->direction.y;
    if (r->ability->area != AREA_CONE || ahead >= r->least_cosine * sqrtf(t->distance_squared))
        hit(r, t->entity);
}

static void hit_area(release *r) {
    if (r->ability->area == AREA_SELF) {
        hit(r, r->caster);
        return;
    }
    if (r->ability->area == AREA_POINT) {
        target nearest = nearby_nearest(r->arena, r->centre, r->ability->radius, can_hit, r);
        if (nearest.entity.id) hit(r, nearest.entity);
        return;
    }
    if (r->ability->area == AREA_CONE) r->least_cosine = weft_cos(r->ability->half_angle);
    nearby_each(r->arena, r->centre, r->ability->radius, consider, r);
}

/// Sparks are casters in their own right, with their maker's team and power.
static void spawn_sparks(const release *r, const ability_effect *effect, uint32_t number) {
    const arena *a = r->arena;
    uint64_t now = r->batch->step;
    Stats stats = {{[STAT_SPEED] = effect->amount, [STAT_POWER] = r->power}};
    for (uint32_t i = 0; i < effect->count; i++) {
        float angle = 2 * (float)M_PI * (float)i / (float)effect->count;
        float c = weft_cos(angle), s = weft_sin(angle);
        Vec way = {r->direction.x * c - r->direction.y * s,
                   r->direction.x * s + r->direction.y * c};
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

void effects_release(weft_batch *b, uint32_t row, Recast cast) {
    const arena *a = b->user;
    const ability *entry = arena_ability(a, cast.ability);
    if (!entry) return;
    Position from = WEFT_CONST_COLUMN(b, Position, CAST_POSITION)[row];
    Vec aim = vec_between(from, cast.aim);
    Vec direction = vec_unit(aim, WEFT_CONST_COLUMN(b, Heading, CAST_HEADING)[row]);
    float distance = vec_length(aim) < entry->range ? vec_length(aim) : entry->range;
    release r = {.batch = b,
                 .arena = a,
                 .ability = entry,
                 .cast = cast,
                 .caster = b->entities[row],
                 .team = WEFT_CONST_COLUMN(b, Body, CAST_BODY)[row].team,
                 .power = WEFT_CONST_COLUMN(b, Stats, CAST_STATS)[row].values[STAT_POWER],
                 .centre = entry->area == AREA_CONE ? from : vec_along(from, direction, distance),
                 .direction = direction};
    hit_area(&r);
    for (int e = 0; e < ABILITY_EFFECTS; e++) {
        const ability_effect *effect = &entry->effects[e];
        uint32_t link = a->links[cast.ability - 1][e];
        if (effect->on_caster) apply(&r, effect, r.caster);
        if (effect->kind == EFFECT_SPAWN) spawn_sparks(&r, effect, link);
        if (effect->kind == EFFECT_CAST_AGAIN) cast_again(&r, effect, link);
    }
    weft_batch_post(b, CAST_SHOWS,
                    &(weft_message){.data = &(Show){SHOW_CAST, cast.ability, r.centre, direction}});
}
