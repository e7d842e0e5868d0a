// Keeps solid bodies apart, and turns back those that bounce.
//
// The grids hold where everyone stood before the move. A mover may close only its own half of the
// gap to another, so two that walk at each other meet and stop, and no row waits for another's.
#include "parts.h"

enum { POSITION, RADIUS, SOLIDS, GRID, GAME, INTENT, BODY };

/// One row, as it meets its neighbours.
typedef struct mover {
    weft_batch *batch;
    weft_entity entity;
    uint8_t team;
    float radius;
    Vec centre; ///< Of the search.
    Vec at, move;
} mover;

static float bounded(float radius) {
    return radius > 0 ? fminf(radius, MAX_SOLID_RADIUS) : 0;
}

static bool has(const mover *m, weft_entity entity, weft_component component) {
    return weft_has(m->batch->world, entity, component);
}

/// How far apart the two centres must stay. Zero if `t` is no obstacle.
static float clearance(const mover *m, const target *t) {
    if (t->entity.id == m->entity.id) return 0;
    const Solid *solid = WEFT_CONST_LOOKUP(m->batch, Solid, SOLIDS, t->entity);
    return solid ? m->radius + bounded(solid->radius) : 0;
}

static bool is_self(const target *t, void *user) {
    return t->entity.id == ((const mover *)user)->entity.id;
}

static void keep_off(const target *t, void *user) {
    mover *m = user;
    const arena *a = m->batch->user;
    weft_component phasing = a->statuses[STATUS_PHASING];
    float least = clearance(m, t), before = sqrtf(t->distance_squared);
    if (least == 0 || (target_relation(t, m->entity, m->team) == HITS_ENEMIES &&
                       (has(m, m->entity, phasing) || has(m, t->entity, phasing))))
        return;
    if (has(m, t->entity, a->intent)) least = (least + before) / 2;
    Vec other = vec_along(m->centre, t->offset, 1), away = vec_between(other, m->at);
    if (vec_length(away) >= least) return;
    // Two on the very same spot part by their ids.
    Vec apart = {m->entity.id < t->entity.id ? -1 : 1, 0};
    m->at = vec_along(other, vec_unit(away, apart), least);
}

static void collide(weft_batch *b) {
    Position *positions = WEFT_COLUMN(b, Position, POSITION);
    const Solid *solids = WEFT_CONST_COLUMN(b, Solid, RADIUS);
    const Body *bodies = WEFT_CONST_COLUMN(b, Body, BODY);
    float limit = WEFT_CONST_SINGLETON(b, Game, GAME)->half_side;
    for (uint32_t i = 0; i < b->count; i++) {
        mover m = {b, b->entities[i], bodies[i].team, bounded(solids[i].radius),
                   .at = positions[i]};
        target self = nearby_nearest_of_all(b->user, m.at, MAX_SOLID_RADIUS, is_self, &m);
        m.centre = vec_along(m.at, self.offset, 1);
        float reach = m.radius + MAX_SOLID_RADIUS + 2 * sqrtf(self.distance_squared);
        nearby_each_of_all(b->user, m.centre, reach, keep_off, &m);
        positions[i] = (Vec){keep_within(m.at.x, limit), keep_within(m.at.y, limit)};
    }
}

/// Mirrors the move in a surface that lies ahead along `normal`, unless it is already leaving.
static void reflect(mover *m, Vec normal) {
    float toward = m->move.x * normal.x + m->move.y * normal.y;
    if (toward > 0) m->move = vec_along(m->move, normal, -2 * toward);
}

static void bounce_off(const target *t, void *user) {
    mover *m = user;
    if (t->body.kind > BODY_PLAYER && sqrtf(t->distance_squared) < clearance(m, t))
        reflect(m, vec_unit(t->offset, m->move));
}

static void bounce(weft_batch *b) {
    const Position *positions = WEFT_CONST_COLUMN(b, Position, POSITION);
    const Bouncy *bouncies = WEFT_CONST_COLUMN(b, Bouncy, RADIUS);
    Intent *intents = WEFT_COLUMN(b, Intent, INTENT);
    float limit = WEFT_CONST_SINGLETON(b, Game, GAME)->half_side;
    for (uint32_t i = 0; i < b->count; i++) {
        Vec at = positions[i];
        mover m = {b, b->entities[i], .radius = bounded(bouncies[i].radius),
                   .move = intents[i].move};
        nearby_each_of_all(b->user, at, m.radius + MAX_SOLID_RADIUS, bounce_off, &m);
        if (fabsf(at.x) + m.radius >= limit) reflect(&m, (Vec){at.x > 0 ? 1 : -1, 0});
        if (fabsf(at.y) + m.radius >= limit) reflect(&m, (Vec){0, at.y > 0 ? 1 : -1});
        intents[i].move = m.move;
    }
}

bool solid_setup(arena *a, weft_world *world) {
    const weft_system_desc systems[] = {
        {.name = "collide",
         .terms = {WEFT_WRITE(a->position), WEFT_READ(a->solid), WEFT_READ_LOOKUP(a->solid),
                   WEFT_READ_MEMORY(a->grid), WEFT_READ_SINGLETON(a->game), WEFT_WITH(a->intent),
                   WEFT_READ(a->body)},
         .each = collide,
         .batch_rows = 256,
         .disabled = true},
        {.name = "bounce",
         .terms = {WEFT_READ(a->position), WEFT_READ(a->bouncy), WEFT_READ_LOOKUP(a->solid),
                   WEFT_READ_MEMORY(a->grid), WEFT_READ_SINGLETON(a->game), WEFT_WRITE(a->intent)},
         .each = bounce,
         .batch_rows = 256,
         .disabled = true},
    };
    return ADD_SYSTEMS(a, world, systems);
}
